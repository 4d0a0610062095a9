using Humans;
using Treering;
using static Tests.Expect;
using static Tests.Fixtures;

namespace Tests
{
    internal static class CheckTests
    {
        public static void TheOrchardIsDeterministic()
        {
            Determinism.Check(Orchard.Game,
                new CheckOptions { Seed = 2, Ticks = 200, Seats = 3, Record = File("a.replay") });
            using var workers = new WorkerPool(2);
            Determinism.Check(Orchard.Game, new CheckOptions { Replay = File("a.replay"), Workers = workers });
            using Replay replay = Replay.Open(File("a.replay"), Orchard.Game);
            replay.Verify();
            int meals = 0;
            foreach (Id human in replay.World.Children<Human>(replay.World.Scene))
            {
                meals += replay.World.Read<Stomach>(human).Meals;
            }
            That(replay.Seats == 3 && meals > 0, "the bots sent no command");
        }

        public static void StateInACapturedVariableIsFoundAndNamed()
        {
            var game = new Game<Amount>("g", world =>
            {
                int calls = 0;
                world.Register<Counter>();
                world.OnUpdate("count", (World _, Id _, ref Counter counter) => counter.Value = ++calls);
            })
            { Start = (world, _) => world.AddComponent<Counter>(world.Scene) };
            CheckException failure = Throws<CheckException>(() => Determinism.Check(game), "count");
            Equal((Status.Diverged, "count", "Counter", "Value"),
                (failure.Status, failure.Report.System, failure.Report.Type, failure.Report.Field));
        }

        public static void ABotsMistakeComesOutOfTheCheck()
        {
            var game = new Game<Pad>("orchard", Orchard.Game.Define)
            {
                Bot = (_, turn) =>
                {
                    turn.Submit(new Item());
                    return default;
                },
            };
            Fails(Status.Invalid, () => Determinism.Check(game, new CheckOptions { Ticks = 5 }),
                "Item is not registered as a command");
        }
    }
}
