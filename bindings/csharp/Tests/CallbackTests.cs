using System;
using System.IO;
using Humans;
using Treering;
using static Tests.Expect;
using static Tests.Fixtures;

namespace Tests
{
    // A transport or a stream is the game's code too, and it also runs outside Update.
    internal static class CallbackTests
    {
        private static readonly Exception Thrown = new IOException("the cable is out");

        public static void ATransportCannotReachTheWorldOfAMatchThatIsBeingFreed()
        {
            Pipe pipe = Pipe.Pair().A;
            using var transport = new CustomTransport(pipe);
            Peer peer = OrchardPeer(1, transport);
            World world = peer.World;
            pipe.OnCall = () => _ = world.Now;
            Throws<ObjectDisposedException>(peer.Dispose);
        }

        public static void ATransportCannotFreeTheMatchThatCallsIt()
        {
            var (a, b) = Pipe.Pair();
            using CustomTransport plain = new(a), calling = new(b);
            using Conditioner listening = Conditioner.Over(plain, default);
            using Server server = Server.Create(Orchard.Game, OrchardMatch(), new ServerOptions(listening));
            using Client client = Client.Create(Orchard.Game, OrchardMatch(), new ClientOptions(calling, "1"), Wander);
            using var clock = new SimulatedNetwork();
            PlayUntil(() => client.World.Now > 10, clock, server, client);
            a.OnCall = server.Dispose;
            Fails(Status.Busy, () => server.Kick(client.Seat), "Dispose");
            a.OnCall = null;
            Frame(clock, new IMatch[] { server, client });
        }

        public static void ATransportsExceptionComesOutOfTheCallThatCausedIt()
        {
            Pipe pipe = Pipe.Pair().A;
            using var transport = new CustomTransport(pipe);
            pipe.OnCall = () => throw Thrown;
            Equal(Thrown, Throws<IOException>(() => Enquiry.Create(transport, "1")));
            pipe.OnCall = null;
            Peer peer = OrchardPeer(1, transport);
            pipe.OnCall = () => throw Thrown;
            Equal(Thrown, Throws<IOException>(peer.Dispose));
        }

        public static void ATransportServesOneUserAtATime()
        {
            using var network = new SimulatedNetwork();
            Transport transport = network.Add("1");
            using (OrchardPeer(1, transport))
            {
                Fails(Status.Busy, () => OrchardPeer(2, transport), "dispose of its Peer");
            }
            using (Conditioner.Over(transport, default))
            {
                Fails(Status.Busy, () => OrchardPeer(1, transport), "dispose of its Conditioner");
            }
            OrchardPeer(1, transport).Dispose();
        }

        public static void ARecordingThatDisposeCannotFinishIsReported()
        {
            World world = World.Start(Orchard.Game, OrchardMatch());
            using (var closedTooSoon = new MemoryStream())
            {
                world.StartRecording(closedTooSoon);
                world.Step();
            }
            That(Fails(Status.Io, world.Dispose).InnerException is ObjectDisposedException);
            Throws<ObjectDisposedException>(world.Step);
        }
    }
}
