using System;
using System.Collections.Generic;
using System.Linq;
using Humans;
using Treering;
using static Tests.Expect;
using static Tests.Fixtures;

namespace Tests
{
    internal static class WorldTests
    {
        public static void RandomEditsStepsAndRewindsAgreeWithADictionary()
        {
            var random = new Random(3);
            using World world = CounterWorld();
            world.AddSystem("add", w =>
            {
                foreach (Rows rows in w.Query(new Query().Write<Counter>().ReadOptional<Speed>()))
                {
                    for (int i = 0; i < rows.Count; i++)
                    {
                        rows.Write<Counter>()[i].Value += rows.Read<Speed>().IsEmpty ? 1 : rows.Read<Speed>()[i].Value;
                    }
                }
            });
            var model = new Dictionary<Id, (int Value, int Speed)>();
            var past = new Dictionary<ulong, Dictionary<Id, (int, int)>>();
            for (int turn = 0; turn < 3000; turn++)
            {
                Id some = model.Keys.ElementAtOrDefault(random.Next(model.Count + 1));
                int choice = random.Next(10);
                if (choice < 3 || some.IsNull)
                {
                    Id unit = world.AddChild<Unit>(world.Scene);
                    model[unit] = (turn, random.Next(1, 4));
                    world.AddComponent(unit, new Counter { Value = turn });
                    if (model[unit].Speed > 1)
                    {
                        world.AddComponent(unit, new Speed { Value = model[unit].Speed });
                    }
                }
                else if (choice < 6)
                {
                    That(world.Remove(some) && model.Remove(some) && !world.Remove(some));
                }
                else if (choice < 9)
                {
                    past[world.Now] = model;
                    world.Step();
                    model = model.ToDictionary(pair => pair.Key,
                        pair => (pair.Value.Value + pair.Value.Speed, pair.Value.Speed));
                }
                else if (world.Now > world.FinalTick)
                {
                    world.Rewind(world.Now - 1);
                    model = past[world.Now];
                }
                int seen = 0;
                foreach (Rows rows in world.Query<Counter>())
                {
                    for (int i = 0; i < rows.Count; i++, seen++)
                    {
                        Equal(model[rows.Parents[i]].Value, rows.Read<Counter>()[i].Value);
                        Equal(model[rows.Parents[i]].Value, world.Read<Counter>(rows.Ids[i]).Value);
                    }
                }
                Equal(model.Count, seen);
            }
        }

        public static void TheTreeHasKeysOwnersAndOrder()
        {
            using World world = CounterWorld();
            Id a = world.Create<Unit>(new NodeOptions { Key = 7, Owner = 1 }), b = world.AddChild<Unit>(world.Scene);
            Id counter = world.AddComponent(a, new Counter { Value = 3 });
            Equal((a, 7UL, 1, Role.Component),
                (world.FindChild<Unit>(world.Scene, 7), world.KeyOf(a), world.OwnerOf(counter), world.RoleOf(counter)));
            Equal(b, world.NextSibling(world.FirstChild<Unit>(world.Scene)));
            Fails(Status.DuplicateComponent, () => world.AddComponent<Counter>(a), "Counter");
            Fails(Status.Absent, () => world.Read<Counter>(b), "has no such Counter");
            world.Move(counter, b);
            That(world.TryRead(b, out Counter moved) && moved.Value == 3 && !world.TryRead(a, out moved));
            foreach (Id unit in world.Children<Unit>(world.Scene))
            {
                world.Remove(unit);
            }
            Equal((0, false), (world.Count<Unit>(), world.IsAlive(counter)));
            Fails(Status.Gone, () => world.Read<Counter>(b), "is gone");
        }

        public static void ALoopOverChildrenSurvivesTheRemovalOfTheNext()
        {
            using World world = CounterWorld();
            Id[] units = Enumerable.Range(0, 6).Select(_ => world.AddChild<Unit>(world.Scene)).ToArray();
            var visited = new List<int>();
            foreach (Id unit in world.Children<Unit>(world.Scene))
            {
                visited.Add(Array.IndexOf(units, unit));
                world.Remove(world.NextSibling(unit));
            }
            Equal("0 2 4", string.Join(" ", visited));
        }

        public static void AQueryBetweenStepsCopiesEachColumnOnceAndSeesWhatIsSet()
        {
            using World world = CounterWorld();
            for (int i = 0; i < 2000; i++)
            {
                world.AddChild(world.AddChild<Unit>(world.Scene), new Counter { Value = 1 });
            }
            long before = GC.GetAllocatedBytesForCurrentThread();
            foreach (Rows rows in world.Query<Counter>())
            {
                for (int i = 0; i < rows.Count; i++)
                {
                    That(rows.Read<Counter>()[i].Value == 1 && !rows.Ids[i].IsNull);
                }
                world.Set(rows.Ids[0], new Counter { Value = 2 });
                That(rows.Read<Counter>()[0].Value == 2);
            }
            That(GC.GetAllocatedBytesForCurrentThread() - before < 200_000, "a column was copied for each index");
        }

        public static void EveryKindOfSystemRunsInItsStage()
        {
            var log = new List<string>();
            using World world = World.Create<Amount>(8);
            world.Register(new TypeOptions<Counter>
            {
                Awake = (World _, Id _, ref Counter counter) => counter.Value += 100,
                Destroy = (_, _, counter) => log.Add($"destroy {counter.Value}"),
            });
            world.Register<Amount>(Category.Command);
            world.Register<Speed>(Category.Message);
            world.Register<Ripen>(Category.Timer);
            world.Register<Eat>(Category.Event);
            world.Watch<Counter>("watch", (_, _, before, after) => log.Add($"watch {before.Value} {after.Value}"));
            world.AddSystem("late", w => log.Add($"late {w.Input<Amount>(1).Value}"),
                new() { Phase = Phase.LateUpdate });
            world.OnUpdate("update", (World w, Id node, ref Counter counter) =>
            {
                counter.Value++;
                w.Publish(node, new Eat { Fruit = Fruit.Plum });
            });
            world.OnStart("start", (World _, Id _, ref Counter counter) => log.Add($"start {counter.Value}"));
            world.OnTimer<Ripen>("timer", (_, _, _, _) => log.Add("timer"));
            world.OnMessage<Speed>("message", (_, _, speed) => log.Add($"message {speed.Value}"));
            world.OnCommand<Amount>("command", (_, seat, amount) => log.Add($"command {seat} {amount.Value}"));
            world.OnJoin("join", (_, seat) => log.Add($"join {seat}"));
            world.Subscribe<Eat>((_, _, eat) => log.Add($"event {eat.Fruit}"));

            Id node = world.AddChild(world.Scene, new Counter { Value = 1 });
            Equal(1, world.TicksLeft(world.StartTimer<Ripen>(node, after: 1)));
            world.Send(node, new Speed { Value = 2 });
            world.Submit(new Amount { Value = 3 }, seat: 1);
            world.SubmitJoin(1);
            world.Step(new Amount { Value = 4 });
            world.Remove(node);
            Equal("join 1, command 1 3, message 2, timer, start 101, event Plum, late 4, watch 101 102, destroy 102",
                string.Join(", ", log));
        }

        public static void AMessageForAnotherSceneReachesTheRouter()
        {
            using World here = World.Create(location: 1), there = World.Create(location: 2);
            foreach (World world in new[] { here, there })
            {
                world.Register<Counter>();
                world.Register<Amount>(Category.Message);
                world.OnMessage<Amount>("add", (w, node, amount) => w.Write<Counter>(node).Value += amount.Value);
            }
            Id far = there.AddChild<Counter>(there.Scene);
            here.AddSystem("send", w => w.Send(far, new Amount { Value = 5 }));
            here.SetRouter((_, message) =>
                there.Submit(message.TryRead(out Amount amount) ? amount : default, to: message.To));
            here.Step();
            here.MakeFinal(here.Now);
            there.Step();
            Equal((2, 5), (far.Location, there.Read<Counter>(far).Value));
        }

        public static void EntitySystemsGiveTheSameBitsOnThreadsAndAfterARollback()
        {
            using World straight = Crowd(out _), corrected = Crowd(out SystemHandle system);
            using (var pool = new WorkerPool(3))
            {
                corrected.SetWorkers(pool);
            }
            Amount[] right = { new() { Value = 1 }, new() { Value = 2 }, new() { Value = 3 } };
            foreach (Amount amount in right)
            {
                straight.Step(amount);
                corrected.Step();
            }
            That(straight.Checksum() != corrected.Checksum());
            corrected.RollBack<Amount>(0, right);
            Equal(straight.Checksum(), corrected.Checksum());
            That(corrected.CallsOf(system).Reused > corrected.CallsOf(system).Rerun, "no call was reused");
            Equal(6, corrected.Read<Counter>(corrected.FirstChild<Unit>(corrected.Scene)).Value);
            Equal(3, corrected.ReadAt<Counter>(corrected.FirstChild<Unit>(corrected.Scene), 2).Value);
        }

        public static void TheFrameReportShowsCorrectionsAndCancelsEffects()
        {
            var log = new List<string>();
            using World world = CounterWorld();
            world.Register<Picked>(Category.Effect);
            world.OnUpdate("add", (World w, Id _, ref Counter counter) =>
            {
                counter.Value += w.Input<Amount>(1).Value;
                if (counter.Value == 5)
                {
                    w.Emit(new Picked { Fruit = Fruit.Pear });
                }
            });
            Id node = world.AddChild<Counter>(world.Scene);
            IDisposable listener = world.Listen<Counter>((_, c) =>
                log.Add($"{c.Kind} {c.Before.Value} {c.After.Value} {c.Corrected?.Value}"));
            world.ListenForEffects<Picked>((_, effect) => log.Add($"{effect.State} {effect.Payload.Fruit}"));
            world.Present();
            world.Step(new Amount { Value = 5 });
            world.Present();
            world.RollBack<Amount>(0, new[] { new Amount { Value = 2 } });
            world.MakeFinal(1);
            world.Present();
            Equal(2, world.ReadDrawn<Counter>(node).Value);
            listener.Dispose();
            world.Remove(node);
            world.Present();
            Equal("Appeared 0 0 |Changed 0 5 |Predicted Pear|Changed 5 2 2|Cancelled Pear", string.Join("|", log));
        }

        public static void APastGivesEarlierValues()
        {
            using World world = CounterWorld();
            world.RegisterPast<Counter>(ticks: 4);
            var (values, ids) = (new Counter[1], new Id[1]);
            int count = 0;
            world.OnUpdate("add", (World _, Id _, ref Counter counter) => counter.Value++);
            world.AddSystem("recall", w => count = w.Recall<Counter>(3, values, ids),
                new() { Reads = { typeof(Past<Counter>) } });
            Id first = world.AddChild<Counter>(world.Scene);
            world.AddChild<Counter>(world.Scene);
            while (world.Now < 10)
            {
                world.Step();
            }
            Equal((2, 7, first), (count, values[0].Value, ids[0]));
        }

        private static World Crowd(out SystemHandle system)
        {
            World world = CounterWorld();
            Query units = new Query().Read<Unit>().Write<Counter>().ReadOptional<Speed>();
            system = world.AddEntitySystem("add", units, (w, unit) =>
                unit.Write<Counter>().Value += unit.Has<Speed>() ? unit.Read<Speed>().Value : w.Input<Amount>(1).Value);
            for (int i = 0; i < 3000; i++)
            {
                Id unit = world.AddChild<Unit>(world.Scene);
                world.AddComponent<Counter>(unit);
                if (i % 100 != 0)
                {
                    world.AddComponent(unit, new Speed { Value = i });
                }
            }
            return world;
        }
    }
}
