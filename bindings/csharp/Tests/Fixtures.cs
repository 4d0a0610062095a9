using System;
using System.IO;
using System.Linq;
using Humans;
using Treering;

namespace Tests
{
    internal struct Counter
    {
        public int Value;
    }

    internal struct Speed
    {
        public int Value;
    }

    internal struct Unit { }

    internal struct Amount
    {
        public int Value;
    }

    internal static class Fixtures
    {
        public static readonly TimeSpan FrameTime = TimeSpan.FromMilliseconds(16);

        public static Conditions BadNetwork => new() { LatencyUs = 50_000, JitterUs = 10_000, LossPpm = 50_000 };

        public static string File(string name) => Path.Combine(Runner.Folder, name);

        public static World CounterWorld(int history = 8)
        {
            World world = World.Create<Amount>(history);
            world.Register<Counter>();
            world.Register<Speed>();
            world.Register<Unit>();
            return world;
        }

        public static MatchOptions OrchardMatch(int seats = 2, ulong ticks = 240) =>
            new() { Seats = seats, Ticks = ticks, Setup = Orchard.Game.MakeSetup(3) };

        public static Pad Wander(World world, int seat, ulong tick) => Orchard.Wander(5, seat, tick);

        public static Peer OrchardPeer(int seat, Transport transport, ulong ticks = 240) => Peer.Create(
            Orchard.Game, OrchardMatch(2, ticks),
            new PeerOptions { Seat = seat, Transport = transport, Addresses = { [1] = "1" } }, Wander);

        /// <summary>Is the one loop that every kind of match runs in.</summary>
        public static void Frame(SimulatedNetwork network, IMatch[] machines)
        {
            network.Advance(FrameTime);
            foreach (IMatch machine in machines)
            {
                machine.Update(network.Now);
                machine.World.Present();
            }
        }

        public static void PlayUntil(Func<bool> done, SimulatedNetwork network, params IMatch[] machines)
        {
            for (int frame = 0; !done(); frame++)
            {
                Expect.That(frame < 5000, "the match does not get there");
                Frame(network, machines);
            }
        }

        public static void Finish(SimulatedNetwork network, params IMatch[] machines) =>
            PlayUntil(() => machines.All(machine => machine.IsFinished), network, machines);

        /// <summary>Returns the checksum of the orchard's match, played with no prediction.</summary>
        public static ulong StraightRun(Storage? record = null)
        {
            using World world = World.Start(Orchard.Game, OrchardMatch());
            if (record != null)
            {
                world.StartRecording(record, keyframeInterval: 100);
            }
            while (world.Now < 240)
            {
                world.Step(Wander(world, 1, world.Now + 1), Wander(world, 2, world.Now + 1));
            }
            if (record != null)
            {
                world.StopRecording();
            }
            return world.Checksum();
        }
    }
}
