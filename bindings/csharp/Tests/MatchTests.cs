using System;
using System.Collections.Generic;
using System.Linq;
using Humans;
using Treering;
using static Tests.Expect;
using static Tests.Fixtures;

namespace Tests
{
    internal static class MatchTests
    {
        public static void LocalPlayEndsAsAStraightRunDoes()
        {
            using var clock = new SimulatedNetwork();
            using IMatch local = Peer.Local(Orchard.Game, OrchardMatch(), Wander);
            Finish(clock, local);
            Equal(StraightRun(), local.World.Checksum());
        }

        public static void PeersRollBackToTheChecksumOfAStraightRun()
        {
            using var network = new SimulatedNetwork(BadNetwork);
            int guesses = 0;
            using Peer first = OrchardPeer(1, network.Add("1"));
            using Peer second = Peer.Create(Orchard.Game, OrchardMatch(),
                new PeerOptions { Seat = 2, Transport = network.Add("2"), Addresses = { [1] = "1" } }, Wander,
                (_, _, _) => new Pad { X = (sbyte)(++guesses % 2) });
            using Peer spectator = Peer.Create(Orchard.Game, OrchardMatch(),
                new PeerOptions { Transport = network.Add("watcher"), Addresses = { [1] = "1" } }, null);
            Finish(network, first, second, spectator);
            That(first.Stats.Rollbacks > 0 && second.Stats.Rollbacks > 2 * first.Stats.Rollbacks && guesses > 0);
            Equal((ResultState.Confirmed, StraightRun()), (first.Result.State, first.Result.Checksum));
            Equal((StraightRun(), StraightRun()), (second.Result.Checksum, spectator.World.Checksum()));
        }

        public static void EventsAndChatArrive()
        {
            using var network = new SimulatedNetwork(BadNetwork);
            using Peer first = OrchardPeer(1, network.Add("1")), second = OrchardPeer(2, network.Add("2"));
            PlayUntil(() => first.World.Now > 60, network, first, second);
            That(first.Poll(out MatchEvent started) && started.Kind == MatchEventKind.Started);
            Equal(($"Started: {started.Message}", "Pending"), (started.ToString(), first.Result.ToString()));
            That(first.LinkTo(2) is { Connected: true, RoundTripMs: > 50 });
            first.Send(MatchMessage.Everyone, new byte[] { 1, 2, 3 });
            Fails(Status.Limit, () => first.Send(2, new byte[1025]));
            MatchMessage message = default;
            PlayUntil(() => second.Receive(out message), network, first, second);
            Equal((1, "01-02-03"), (message.From, BitConverter.ToString(message.Data.ToArray())));
        }

        public static void AClientPredictsItsHumanAndConvergesOnItsView()
        {
            var game = new Game<Pad>("orchard", Orchard.Game.Define)
            {
                Start = Orchard.Game.Start,
                View = (world, view) => view.Add(world.FindChild<Human>(world.Scene, (ulong)view.Seat)),
            };
            using var network = new SimulatedNetwork(BadNetwork);
            using Server server = Server.Create(game, OrchardMatch(),
                new ServerOptions(network.Add("server")) { MinClients = 2 });
            var wrong = new List<string>();
            using Client first = Client.Create(game, OrchardMatch(),
                new ClientOptions(network.Add("1"), "server") { OnMisprediction = (_, _, field) => wrong.Add(field) },
                    Wander);
            using Client second = Client.Create(game, OrchardMatch(), new ClientOptions(network.Add("2"), "server"),
                Wander);
            PlayUntil(() => server.World.Now > 100, network, server, first, second);
            That(first.World.Now > server.World.Now, "the client does not run ahead");
            Array.ForEach(new[] { Fruit.Apple, Fruit.Pear, Fruit.Plum },
                fruit => first.Submit(new Eat { Fruit = fruit }));
            network.SetSide("1", 1);
            PlayUntil(() => server.World.Now > 130, network, server, first, second);
            network.SetSide("1", 0);
            Finish(network, server, first, second);
            Equal(server.ViewOf(first.Seat).Checksum, first.View.Checksum);
            Equal((1, 0, 2), (first.World.Count<Human>(), first.World.Count<Tree>(), server.World.Count<Human>()));
            That(first.World.Read<Stomach>(first.World.FirstChild<Human>(first.World.Scene)).Meals > 0,
                "no command arrived");
            That(wrong.Any(field => field.StartsWith("At.", StringComparison.Ordinal)),
                "no misprediction was reported");
        }

        public static void AClipShowsWhatItsClientDrew()
        {
            using var network = new SimulatedNetwork();
            using Server server = Server.Create(Orchard.Game, OrchardMatch(), new ServerOptions(network.Add("server")));
            Client client = Client.Create(Orchard.Game, OrchardMatch(), new(network.Add("1"), "server"), Wander);
            Fails(Status.Absent, () => Clip.Open(client, Orchard.Game));
            PlayUntil(() => client.World.Now > 30, network, server, client);
            client.KeepFrames(5);
            PlayUntil(() => client.World.Now > 150, network, server, client);
            Id human = client.World.FirstChild<Human>(client.World.Scene);
            Vec2 last = client.World.ReadDrawn<Position>(human).At;
            Clip taken = Clip.Open(client, Orchard.Game);
            client.Dispose();
            taken.Save(File("回放.clip"));
            taken.Dispose();
            Throws<ObjectDisposedException>(() => taken.Seek(default));
            using Clip clip = Clip.Open(File("回放.clip"), Orchard.Game);
            That(clip.Seat == 1 && clip.World.ReadDrawn<Position>(human).At != last);
            clip.Seek(clip.Duration);
            Equal(last, clip.World.ReadDrawn<Position>(human).At);
        }

        public static void ReplicationRulesAndViewsByDistanceHideThings()
        {
            var game = new Game<Pad>("orchard", world =>
            {
                Orchard.Game.Define(world);
                world.Replicate<Tree>(
                    new ReplicationOptions { Fields = { new FieldRule("Fruit") { Audience = Audience.Nobody } } });
                world.ViewByDistance<Human>(world.AddSpace<Position>("all", "At"), radius: 4);
            })
            { Start = Orchard.Game.Start };
            using var network = new SimulatedNetwork();
            using Server server = Server.Create(game, OrchardMatch(), new ServerOptions(network.Add("server")));
            using Client client = Client.Create(game, OrchardMatch(), new ClientOptions(network.Add("1"), "server"),
                Wander);
            Finish(network, server, client);
            That(client.World.Count<Tree>() is > 0 and < 40);
            Equal(default, client.World.Read<Tree>(client.World.FirstChild<Tree>(client.World.Scene)).Fruit);
        }

        public static void AServerTurnsAwayTheKickedAndOnceDrainedTheNew()
        {
            using var network = new SimulatedNetwork();
            MatchOptions match = OrchardMatch(2, 0);
            using Server server = Server.Create(Orchard.Game, match, new ServerOptions(network.Add("server")));
            Client Join(string name) => Client.Create(Orchard.Game, match, new(network.Add(name), "server"), Wander);
            using Client early = Join("early");
            PlayUntil(() => early.World.Now > 10, network, server, early);
            server.Drain();
            using Client late = Join("late");
            PlayUntil(() => late.Poll(out MatchEvent happened) && happened.Why == Bye.Ended, network, server, late);
            server.Kick(early.Seat);
            PlayUntil(() => early.Poll(out MatchEvent happened) && happened.Why == Bye.Kicked, network, server, early);
        }

        public static void PlayersOfARelayGetItsResult()
        {
            using var network = new SimulatedNetwork(BadNetwork);
            using Server relay = Server.Create(Orchard.Game, OrchardMatch(),
                new ServerOptions(network.Add("relay")) { Relay = true, MinClients = 2 });
            Transport transport = network.Add("1");
            Answer? answer = null;
            using (Enquiry enquiry = Enquiry.Create(transport, "relay"))
            {
                PlayUntil(() => (answer = enquiry.Update(network.Now)) != null, network, relay);
            }
            That(answer is { IsRelay: true, GameName: "orchard", Match: { Seats: 2, Ticks: 240 } });
            using Peer first = Peer.Create(Orchard.Game, answer!.Match,
                new PeerOptions { Seat = 1, Transport = transport, Relay = "relay" }, Wander);
            using Peer second = Peer.Create(Orchard.Game, answer.Match,
                new PeerOptions { Seat = 2, Transport = network.Add("2"), Relay = "relay" }, Wander);
            Finish(network, relay, first, second);
            Equal((ResultState.Confirmed, relay.Result.Checksum), (first.Result.State, first.Result.Checksum));
            Equal(relay.World.Checksum(), second.World.Checksum());
            That(first.Stats.Rollbacks > 0);
        }

        public static void AMatchResumesFromASnapshot()
        {
            StraightRun(File("a.replay"));
            using Replay replay = Replay.Open(File("a.replay"));
            using Snapshot saved = replay.Keyframe(150);
            using var clock = new SimulatedNetwork();
            using Peer resumed = Peer.Create(Orchard.Game, OrchardMatch(),
                new PeerOptions { Seat = 1, SeatCount = 2, From = saved }, Wander);
            Equal(100UL, resumed.World.Now);
            Finish(clock, resumed);
            Equal(StraightRun(), resumed.World.Checksum());
        }

        public static void ADesyncIsExplainedAndItsStatesAreSaved()
        {
            Game<Pad> GameOf(int meals) => new("g", world =>
            {
                world.Register<Stomach>();
                world.OnUpdate("eat", (World w, Id _, ref Stomach stomach) => stomach.Meals += w.Now == 20 ? meals : 0);
            })
            { Start = (world, _) => world.AddComponent<Stomach>(world.Scene) };
            using var network = new SimulatedNetwork();
            using Peer first = Peer.Create(GameOf(1), OrchardMatch(),
                new PeerOptions { Seat = 1, Transport = network.Add("1") }, Wander);
            using Peer second = Peer.Create(GameOf(2), OrchardMatch(),
                new PeerOptions { Seat = 2, Transport = network.Add("2"), Addresses = { [1] = "1" } }, Wander);
            PlayUntil(() => first.Poll(out MatchEvent happened) && happened.Kind == MatchEventKind.DesyncExplained,
                network, first, second);
            first.SaveDesync(2, File("ours"), File("theirs"));
            using Snapshot ours = Snapshot.Open(File("ours")), theirs = Snapshot.Open(File("theirs"));
            Contains("Meals: 1 != 2", Snapshot.Diff(ours, theirs).Single().ToString());
        }

        public static void AWarmFrameAllocatesNothing()
        {
            using var network = new SimulatedNetwork(BadNetwork);
            MatchOptions match = OrchardMatch(2, 0);
            using Peer first = OrchardPeer(1, network.Add("1"), 0), second = OrchardPeer(2, network.Add("2"), 0);
            using Server server = Server.Create(Orchard.Game, match, new ServerOptions(network.Add("server")));
            using Client client = Client.Create(Orchard.Game, match, new ClientOptions(network.Add("client"), "server"),
                Wander);
            IMatch[] machines = { first, second, server, client };
            int heard = 0;
            foreach (IMatch machine in machines)
            {
                machine.World.Listen<Position>((world, change) =>
                    heard += Fix.Floor(world.Read<Position>(change.Node).At.X) & 1);
                machine.World.ListenForEffects<Picked>((_, _) => heard++);
            }
            var drawn = new Position[64];
            long Frames(int count)
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                for (int frame = 0; frame < count; frame++)
                {
                    Frame(network, machines);
                    first.Submit(new Eat { Fruit = (Fruit)(frame % 40) });
                    foreach (IMatch machine in machines)
                    {
                        heard += machine.World.ReadAllDrawn<Position>(drawn);
                        heard += machine.Poll(out _) || machine.Receive(out _) ? 1 : 0;
                        foreach (Rows rows in machine.World.Query<Item>())
                        {
                            heard += rows.Read<Item>()[0].Count + rows.Parents.Length;
                        }
                    }
                }
                return GC.GetAllocatedBytesForCurrentThread() - before;
            }
            That(Frames(400) > 0, "this runtime does not count allocations");
            ulong rollbacks = first.Stats.Rollbacks;
            Equal(0, Frames(400), "bytes");
            That(first.Stats.Rollbacks > rollbacks && heard > 0);
        }
    }
}
