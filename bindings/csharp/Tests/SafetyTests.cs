using System;
using System.IO;
using System.Linq;
using System.Reflection;
using Humans;
using Treering;
using static Tests.Expect;
using static Tests.Fixtures;

namespace Tests
{
    internal static class SafetyTests
    {
        private static readonly Exception Thrown = new FormatException("bäd " + new string('é', 300));

        public static void AnExceptionInAnyKindOfSystemUndoesTheStep()
        {
            bool armed = false;
            void Trip() => _ = armed ? throw Thrown : 0;
            Action<World>[] kinds =
            {
                w => w.AddSystem("bad", _ => Trip()),
                w => w.OnUpdate("bad", (World _, Id _, ref Counter _) => Trip()),
                w => w.AddEntitySystem("bad", new Query().Write<Counter>(), (_, _) => Trip()),
                w => w.Watch<Counter>("bad", (_, _, _, _) => Trip()),
                w =>
                {
                    w.Register<Fed>(Category.Event);
                    w.Subscribe<Fed>((_, _, _) => Trip());
                    w.AddSystem("bad", inner => inner.Publish<Fed>(default));
                },
                w =>
                {
                    w.Register(new TypeOptions<Eye> { Awake = (World _, Id _, ref Eye _) => Trip() });
                    w.AddSystem("bad", inner => inner.AddChild<Eye>(inner.Scene));
                },
            };
            using var pool = new WorkerPool(2);
            foreach (Action<World> add in kinds)
            {
                using World world = CounterWorld();
                world.SetWorkers(pool);
                world.OnUpdate("count", (World _, Id _, ref Counter counter) => counter.Value++);
                add(world);
                Id last = Enumerable.Range(0, 1000).Select(_ => world.AddChild<Counter>(world.Scene)).ToArray()[^1];
                ulong before = world.Checksum();
                armed = true;
                TreeringException failure = Fails(Status.Game, world.Step,
                    "tick 1, system 'bad': FormatException: bäd");
                Equal(Thrown, failure.GetBaseException());
                Equal((0UL, before), (world.Now, world.Checksum()));
                armed = false;
                world.Step();
                Equal(1, world.Read<Counter>(last).Value);
            }
        }

        public static void AnUndeclaredAccessFailsTheStepEvenIfItIsCaught()
        {
            using World world = CounterWorld();
            Id node = world.AddChild<Counter>(world.Scene);
            world.AddSystem("sly", w => Fails(Status.Undeclared, () => w.Read<Counter>(node)),
                new() { Reads = { typeof(Speed) } });
            Fails(Status.Undeclared, world.Step, "system 'sly': reads Counter, which it does not declare");
        }

        public static void AnExceptionInDefineOrStartFailsTheStart()
        {
            var match = new MatchOptions();
            Equal(Thrown,
                Fails(Status.Game, () => World.Start(new Game("g", _ => throw Thrown), match)).InnerException);
            var game = new Game<Amount>("g", _ => { }) { Start = (_, _) => throw Thrown };
            Equal(Thrown, Fails(Status.Game, () => Peer.Local(game, match, (_, _, _) => default)).InnerException);
            Equal(Thrown, Throws<CheckException>(() => Determinism.Check(game)).InnerException);
        }

        public static void AnExceptionOutsideTheSimulationComesOutOfTheCallAndPlayGoesOn()
        {
            using var network = new SimulatedNetwork();
            using Peer local = Peer.Local(Orchard.Game, OrchardMatch(),
                (w, seat, tick) => tick == 5 ? throw Thrown : Wander(w, seat, tick));
            Equal(Thrown, Throws<FormatException>(() => Finish(network, local)));
            int heard = 0;
            local.World.Listen<Human>((_, _) => _ = ++heard == 1 ? throw Thrown : 0);
            Equal(Thrown, Throws<FormatException>(local.World.Present));
            Equal(2, heard);
            Finish(network, local);
        }

        public static void ASystemThatAlwaysThrowsFailsTheUpdateOfAMatch()
        {
            var game = new Game<Amount>("g", w => w.AddSystem("bad", _ => throw Thrown));
            using var network = new SimulatedNetwork();
            using Peer local = Peer.Local(game, new MatchOptions { Ticks = 9 }, (_, _, _) => default);
            Equal(Thrown, Fails(Status.Game, () => Finish(network, local), "system 'bad'").InnerException);
        }

        // Calls every public member, so that a new one cannot be forgotten.
        public static void EveryUseAfterDisposeThrows()
        {
            StraightRun(File("a.replay"));
            var network = new SimulatedNetwork();
            var udp = new UdpTransport(new UdpOptions { Unencrypted = true });
            Peer peer = OrchardPeer(1, network.Add("1"));
            Replay replay = Replay.Open(File("a.replay"), Orchard.Game);
            World own = World.Start(Orchard.Game, OrchardMatch());
            World[] borrowed = { peer.World, replay.World };
            IDisposable[] owners =
            {
                own.TakeSnapshot(), own, peer, replay, Conditioner.Over(udp, default), udp,
                Server.Create(Orchard.Game, OrchardMatch(), new ServerOptions(network.Add("s"))),
                Client.Create(Orchard.Game, OrchardMatch(), new ClientOptions(network.Add("c"), "s"), Wander),
                Enquiry.Create(network.Add("e"), "s"), network,
            };
            Array.ForEach(owners, owner => owner.Dispose());
            (int calls, string wrong) = (0, "");
            foreach (IDisposable disposed in owners.Concat(borrowed))
            {
                disposed.Dispose();
                foreach (MethodInfo method in disposed.GetType().GetMethods(BindingFlags.Public | BindingFlags.Instance)
                    .Where(method => method.DeclaringType != typeof(object) && method.Name != "Dispose" &&
                        CanInvoke(method)))
                {
                    Type argument = method.Name.Contains("Foreign") ? typeof(IForeignState) : typeof(Pad);
                    MethodInfo closed = method.IsGenericMethod ? method.MakeGenericMethod(argument) : method;
                    object?[] arguments = closed.GetParameters().Select(parameter =>
                        Sample(parameter.ParameterType)).ToArray();
                    Exception? thrown = null;
                    try
                    {
                        closed.Invoke(disposed, arguments);
                    }
                    catch (TargetInvocationException failure)
                    {
                        thrown = failure.InnerException;
                    }
                    wrong += thrown is ObjectDisposedException
                        ? "" : $"\n{disposed}.{method.Name}: {thrown?.Message ?? "no exception"}";
                    calls++;
                }
            }
            Equal("", wrong);
            That(calls > 300, $"only {calls} calls were made");
        }

        public static void NothingIsFreedOrSteppedUnderARunningCall()
        {
            using World world = CounterWorld();
            world.AddSystem("meddle", w =>
            {
                Fails(Status.Busy, w.Dispose);
                Fails(Status.Busy, w.Step);
            });
            world.Step();

            var network = new SimulatedNetwork();
            Peer? peer = null;
            peer = Peer.Local(Orchard.Game, OrchardMatch(), (_, _, _) =>
            {
                Fails(Status.Busy, peer!.Dispose);
                return default;
            });
            Throws<InvalidOperationException>(peer.World.Dispose, "belongs to a match");
            Finish(network, peer);
            peer.Dispose();

            using Peer orphan = OrchardPeer(1, network.Add("1"));
            network.Dispose();
            orphan.Update(TimeSpan.FromSeconds(1));
        }

        public static void AWorldThatWasKeptFromACallbackThrows()
        {
            World? kept = null;
            using World world = CounterWorld();
            world.AddEntitySystem("keep", new Query().Read<Counter>(), (w, _) => kept = w);
            world.AddChild<Counter>(world.Scene);
            world.Step();
            Throws<ObjectDisposedException>(() => _ = kept!.Now);
            Determinism.Check(new Game("g", w => kept = w), new CheckOptions { Ticks = 2 });
            Throws<ObjectDisposedException>(() => _ = kept!.Now);
        }

        public static void AnEntitySystemCannotUseACapturedWorld()
        {
            using World world = CounterWorld();
            Id other = world.AddChild<Speed>(world.Scene);
            world.AddEntitySystem("capture", new Query().Write<Counter>(),
                (_, unit) => unit.Write<Counter>().Value = world.Read<Speed>(other).Value);
            world.AddChild<Counter>(world.Scene);
            Fails(Status.Undeclared, world.Step, "rule 2 of entity systems");
        }

        public static void NoReferenceOutlivesTheMemoryThatItPointsTo()
        {
            World world = CounterWorld();
            Id node = world.AddChild(world.Scene, new Counter { Value = 42 });
            ref readonly Counter held = ref world.Read<Counter>(node);
            Throws<InvalidOperationException>(() => world.Write<Counter>(node), "use Set");
            Throws<InvalidOperationException>(() => world.Query(new Query().Write<Counter>()));
            Fails(Status.StaleQuery, () =>
            {
                foreach (Rows rows in world.Query<Counter>())
                {
                    world.AddChild<Counter>(world.Scene);
                    rows.Read<Counter>();
                }
            });
            Fails(Status.Invalid, () => world.Step(new Pad()), "the world's input is Amount, not Pad");
            Throws<ArgumentException>(() => world.Step(new Amount(), new Amount()), "2 inputs were given for 1 seats");
            world.Dispose();
            Equal(42, held.Value);
        }

        public static void AHooksReferenceSurvivesTheGrowthOfItsTypeBetweenSteps()
        {
            foreach (Category category in new[] { Category.Simulated, Category.Local })
            {
                using World world = World.Create();
                static void Awake(World w, Id node, ref Counter counter)
                {
                    for (int i = 0; i < counter.Value; i++)
                    {
                        w.AddChild<Counter>(node);
                    }
                    counter.Value = counter.Value == 3 ? throw Thrown : -counter.Value;
                }
                world.Register(new TypeOptions<Counter> { Awake = Awake }, category);
                Equal(-50_000, world.Read<Counter>(world.AddChild(world.Scene, new Counter { Value = 50_000 })).Value);
                Exception failure = Throws<Exception>(() => world.AddChild(world.Scene, new Counter { Value = 3 }));
                Equal(Thrown, failure.GetBaseException());
                Equal(category == Category.Local ? 50_005 : 50_001, world.Count<Counter>());
            }
        }

        public static void ABadArgumentNeverReachesTheEngine()
        {
            using var network = new SimulatedNetwork();
            Throws<ArgumentNullException>(() => network.Add(null!));
            Throws<ArgumentException>(() => network.Add("a\0b"), "NUL");
            Throws<ArgumentOutOfRangeException>(() => network.Advance(TimeSpan.FromSeconds(-1)));
            Throws<ArgumentOutOfRangeException>(() => World.Create(history: -1));
            Throws<ArgumentOutOfRangeException>(() => OrchardPeer(65537, network.Add("1")), "seat");
        }

        private static bool CanInvoke(MethodInfo method) =>
            !method.ReturnType.IsByRefLike && !method.ReturnType.IsByRef &&
            !method.GetParameters().Any(parameter => parameter.ParameterType.Name.Contains("Span"));

        private static object? Sample(Type type) =>
            type == typeof(string) ? "name"
            : type == typeof(Storage) ? new Storage(new MemoryStream())
            : type == typeof(Migration) ? new Migration("Human")
            : type.IsArray ? Array.CreateInstance(type.GetElementType(), 0)
            : type.Name.Contains("Options") && type.IsClass && !type.IsByRef ? Activator.CreateInstance(type)
            : null;
    }
}
