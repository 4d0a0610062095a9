using System.Diagnostics;
using System.IO;
using System.Threading;
using Humans;
using Treering;
using static Tests.Expect;
using static Tests.Fixtures;

namespace Tests
{
    internal static class TransportTests
    {
        public static void ALibraryOfTheGamesOwnCarriesAnEncryptedMatch()
        {
            var (a, b) = Pipe.Pair();
            SecretKey key = SecretKey.Generate();
            using CustomTransport plainA = new(a), plainB = new(b);
            using SecureTransport secureA = SecureTransport.Over(plainA, key),
                secureB = SecureTransport.Over(plainB, key);
            using Conditioner slowA = Conditioner.Over(secureA, BadNetwork);
            using Peer first = OrchardPeer(1, slowA), second = OrchardPeer(2, secureB);
            using var clock = new SimulatedNetwork();
            PlayUntil(() => first.World.Now > 50, clock, first, second);
            a.Failure = new IOException("the cable is out");
            Equal(a.Failure, Throws<IOException>(() => Finish(clock, first, second)));
            a.Failure = null;
            Finish(clock, first, second);
            Equal((StraightRun(), StraightRun()), (first.Result.Checksum, second.Result.Checksum));
            That(second.Stats.Rollbacks > 0);
        }

        public static void AKeyIsReadAsAFileHoldsIt()
        {
            SecretKey key = SecretKey.Generate();
            Equal(key.ToHex(), SecretKey.Parse($"\uFEFF{key.ToHex().ToUpperInvariant()} \r\n").ToHex());
            That(key.ForSeat(1).ToHex() != key.ForSeat(2).ToHex() && !key.ToString().Contains(key.ToHex()));
            Fails(Status.Invalid, () => SecretKey.Parse("abc"));
            Fails(Status.Invalid, () => _ = new UdpTransport(new UdpOptions()), "key");
        }

        public static void ACSharpPeerAndACPeerEndOnOneChecksum()
        {
            SecretKey key = SecretKey.Generate();
            using Process host = Command("host",
                $"--json --port 0 --ticks 180 --seed 9 --latency 30 --wait 60 --key {key.ToHex()}");
            try
            {
                string? line;
                while ((line = host.StandardError.ReadLine()) != null && !line.Contains("listening on 127.0.0.1:"))
                {
                }
                MatchResult result = Join(line?.Split(' ')[^1] ?? throw new IOException("the host did not start"), key);
                Equal(ResultState.Confirmed, result.State, result.Message);
                Contains($"\"checksum\": \"{result.Checksum:x16}\"", Output(host));

                using Process verify = Command("verify", $"--json \"{File("csharp.replay")}\"");
                Contains($"{result.Checksum:x16}", Output(verify));
            }
            finally
            {
                if (!host.HasExited)
                {
                    host.Kill();
                }
            }
        }

        private static MatchResult Join(string address, SecretKey key)
        {
            var watch = Stopwatch.StartNew();
            void Wait()
            {
                That(watch.Elapsed.TotalSeconds < 90, "the match takes too long");
                Thread.Sleep(2);
            }
            using var udp = new UdpTransport(new UdpOptions { Key = key });
            Answer? answer;
            using (Enquiry enquiry = Enquiry.Create(udp, address))
            {
                while ((answer = enquiry.Update()) == null)
                {
                    Wait();
                }
            }
            var options = new PeerOptions
            {
                Seat = answer.FreeSeat,
                Window = answer.Window,
                Transport = udp,
                Addresses = { [answer.OwnSeat] = address }
            };
            using Peer peer = Peer.Create(Orchard.Game, answer.Match, options, Wander);
            peer.World.StartRecording(File("csharp.replay"));
            for (; !peer.IsFinished; Wait())
            {
                peer.Update();
                while (peer.Poll(out MatchEvent happened))
                {
                    That(happened.Kind is not (MatchEventKind.Refused or MatchEventKind.Desync), happened.Message);
                }
            }
            peer.World.StopRecording();
            That(peer.Stats.Rollbacks > 0 && peer.World.Count<Item>() > 0, "nothing happened in the match");
            return peer.Result;
        }

        private static Process Command(string verb, string arguments) => Process.Start(new ProcessStartInfo
        {
            FileName = Path.Combine(Runner.Build, "treering"),
            Arguments = $"{verb} --game \"{Runner.Build}/tests/csharp/orchard.so\" {arguments}",
            WorkingDirectory = Runner.Folder,
            UseShellExecute = false,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        });

        private static string Output(Process process)
        {
            string output = process.StandardOutput.ReadToEnd(), errors = process.StandardError.ReadToEnd();
            process.WaitForExit();
            Equal(0, process.ExitCode, errors + output);
            return output;
        }
    }
}
