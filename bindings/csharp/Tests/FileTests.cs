using System;
using System.IO;
using Humans;
using Treering;
using static Tests.Expect;
using static Tests.Fixtures;

namespace Tests
{
    internal static class FileTests
    {
        private static readonly Game First = new("heroes", world =>
        {
            world.Register<OldHero>();
            world.Register<Counter>();
        })
        {
            Version = 1,
            Start = (world, _) =>
            {
                Id hero = world.AddChild(world.Scene, new OldHero { Hp = 7, Pence = 250, Title = "sir" });
                world.AddChild(hero, new Counter { Value = 3 });
            },
        };

        public static void ASnapshotGoesThroughAPathOrAStream()
        {
            using World world = World.Start(Orchard.Game, OrchardMatch());
            world.Step();
            using Snapshot taken = world.TakeSnapshot();
            using var stream = new MemoryStream();
            stream.WriteByte(99);
            taken.Save(stream);
            taken.Save(File("sävé.snapshot"));
            world.Step(new Pad { X = 1 }, default);
            stream.Position = 1;
            using Snapshot streamed = Snapshot.Open(stream), filed = Snapshot.Open(File("sävé.snapshot"));
            That(world.Checksum() != taken.Checksum && Snapshot.Diff(streamed, filed).Count == 0);
            world.Load(streamed);
            Equal((1UL, taken.Checksum), (world.Now, world.Checksum()));
        }

        public static void ABadFileGivesItsCause()
        {
            Fails(Status.Io, () => Snapshot.Open(File("missing")), "missing");
            Fails(Status.Format, () => Replay.Open(new MemoryStream(new byte[500])));
            using World world = World.Start(Orchard.Game, OrchardMatch());
            using Snapshot taken = world.TakeSnapshot();
            using MemoryStream tiny = new(new byte[10]), small = new(new byte[5000]);
            That(Fails(Status.Io, () => taken.Save(tiny)).InnerException is NotSupportedException);
            That(Fails(Status.Io, () => StraightRun(small)).InnerException is NotSupportedException);
            taken.Save(File("orchard"));
            Fails(Status.Mismatch, () => Replay.Open(File("orchard"), First), "'orchard', not 'heroes'");
        }

        public static void AReplaySeeksVerifiesAndBranches()
        {
            using var stream = new MemoryStream();
            ulong last = StraightRun(stream);
            stream.Position = 0;
            World branch;
            using (Replay replay = Replay.Open(stream, Orchard.Game))
            {
                Equal(("orchard", 2, 0UL, 240UL, false),
                    (replay.GameName, replay.Seats, replay.FirstTick, replay.LastTick, replay.IsCut));
                replay.Verify();
                Equal((Fidelity.Exact, last), (replay.Fidelity, replay.World.Checksum()));
                replay.Seek(130);
                Equal(replay.ChecksumAt(130), replay.World.Checksum());
                Fails(Status.OutsideWindow, () => replay.Seek(241));
                branch = replay.Branch();
            }
            using (branch)
            {
                branch.StartRecording(File("branch"));
                branch.Step(Wander(branch, 1, 131), Wander(branch, 2, 131));
                branch.Step(Wander(branch, 1, 132), new Pad { Y = 9 });
            }
            stream.Position = 0;
            using Replay whole = Replay.Open(stream), other = Replay.Open(File("branch"));
            Parting parting = Replay.Compare(whole, other);
            Equal((PartingKind.PartInInput, 132UL, 2), (parting.Kind, parting.Tick, (int)parting.Seat));
        }

        public static void AChangedGameDoesNotReproduceAReplay()
        {
            StraightRun(File("a.replay"));
            var changed = new Game<Pad>("orchard", world =>
            {
                Orchard.Game.Define(world);
                world.OnUpdate("grow", (World w, Id _, ref Stomach stomach) => stomach.Meals += w.Now == 77 ? 1 : 0);
            });
            using Replay replay = Replay.Open(File("a.replay"), changed);
            Fails(Status.Diverged, () => replay.Verify());
        }

        public static void AnEarlierVersionsFileIsMigrated()
        {
            SaveFirstVersion();
            Game second = Second(world =>
            {
                world.AddMigration(new Migration("Hero")
                {
                    BeforeVersion = 2,
                    Convert = (_, old) => old.Value<Champion>().Pounds =
                        (Fix)(int)old.OldInteger("Pence") / 100 + old.OldText("Title").Length,
                });
                world.AddMigration(new Migration("Counter")
                {
                    BeforeVersion = 2,
                    Convert = (w, old) =>
                        w.AddComponent(old.Parent, new Speed { Value = (int)old.OldInteger("Value") }),
                });
                world.AddMigration(new Migration("Counter") { Removed = true });
                world.AddMigration(new Migration("Hero", "Pence") { Removed = true });
                world.AddMigration(new Migration("Hero", "Hp") { RenamedTo = "Health" });
                world.AddMigration(new Migration("Hero") { RenamedTo = "Champion" });
                world.SetMigrationDefaults(new Champion { Level = 1 });
            });
            Contains("Hp", string.Join("\n", Migration.Rewrite(second, File("old"), File("new"))));
            foreach (string file in new[] { "old", "new" })
            {
                using World world = World.Start(second, new MatchOptions());
                using Snapshot snapshot = Snapshot.Open(File(file));
                world.Load(snapshot);
                Id id = world.FirstChild<Champion>(world.Scene);
                Champion hero = world.Read<Champion>(id);
                Equal((7, (Fix)5.5, 1, "sir", 3),
                    (hero.Health, hero.Pounds, hero.Level, hero.Title.ToString(), world.Read<Speed>(id).Value));
            }
        }

        public static void AMigrationThatLosesDataOrMisreadsItFails()
        {
            SaveFirstVersion();
            Contains("Counter",
                Fails(Status.Mismatch, () => Migration.Rewrite(Second(_ => { }), File("old")), "Hero").Message);
            void Refused(ConvertAction convert, string message)
            {
                void Define(World world)
                {
                    First.Define(world);
                    world.AddMigration(new Migration("Counter") { BeforeVersion = 2, Convert = convert });
                }
                var game = new Game("heroes", Define) { Version = 2 };
                Fails(Status.Game, () => Migration.Rewrite(game, File("old")), message);
            }
            Refused((_, old) => old.Value<OldHero>().Hp = 1, "the value is Counter, not OldHero");
            Refused((_, old) => old.OldFix("Value"), "is not a Fix");
        }

        private static Game Second(Action<World> migrations) => new("heroes", world =>
        {
            world.Register<Champion>();
            world.Register<Speed>();
            migrations(world);
        })
        { Version = 2 };

        private static void SaveFirstVersion()
        {
            using World world = World.Start(First, new MatchOptions());
            using Snapshot snapshot = world.TakeSnapshot();
            snapshot.Save(File("old"));
        }

        [Name("Hero")]
        private struct OldHero
        {
            public short Hp;
            public int Pence;
            public Text32 Title;
        }

        private struct Champion
        {
            public Text32 Title;
            public Fix Pounds;
            public int Health, Level;
        }
    }
}
