using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>The options of a server or relay. A member that is zero means the engine's default.</summary>
    public sealed class ServerOptions
    {
        public ServerOptions(Transport transport) => Transport = transport;

        public Transport Transport { get; }

        /// <summary>The first tick waits for so many clients.</summary>
        public int MinClients { get; set; }

        /// <summary>States a second to each client. Default 30.</summary>
        public int StateRate { get; set; }

        /// <summary>The budget of each client. Default 100,000.</summary>
        public int BytesPerSecond { get; set; }

        /// <inheritdoc cref="PeerOptions.Interruption"/>
        public TimeSpan Interruption { get; set; }

        /// <inheritdoc cref="PeerOptions.Timeout"/>
        public TimeSpan Timeout { get; set; }

        /// <inheritdoc cref="PeerOptions.From"/>
        public Snapshot? From { get; set; }

        /// <summary>Sends inputs in place of states, to peers that have <see cref="PeerOptions.Relay"/>.</summary>
        public bool Relay { get; set; }

        /// <summary>For a relay: ticks by which it holds back all that spectators get.</summary>
        public int SpectatorDelay { get; set; }

        /// <summary>For a relay. Default 8. Here, 0 admits none.</summary>
        public int? MaxSpectators { get; set; }

        /// <summary>For a relay with keys for each seat: a key opens a group of so many seats. Default 1.</summary>
        public int SeatsPerKey { get; set; }
    }

    /// <summary>
    /// A server or a relay. It simulates everything, never rewinds, and starts with every seat empty.
    /// </summary>
    public sealed unsafe class Server : MatchDriver
    {
        private tr_server* server;

        private Server()
        {
        }

        /// <inheritdoc/>
        public override bool IsFinished => tr_server_finished(Pointer) != 0;

        /// <inheritdoc/>
        public override MatchResult Result => tr_server_get_result(Pointer);

        /// <inheritdoc/>
        public override MatchStats Stats => tr_server_get_stats(Pointer);

        private protected override tr_error* Error => tr_server_error(server);

        private tr_server* Pointer => (tr_server*)Alive(server);

        /// <summary>Starts the game, and takes clients from the first update on. A late input is predicted.</summary>
        public static Server Create<TInput>(
            Game<TInput> game, MatchOptions match, ServerOptions options, InputPredictor<TInput>? predict = null)
            where TInput : struct =>
            Open(new Server(), created =>
            {
                created.SetInput(null, predict);
                created.Start(game, match, options);
            });

        /// <summary>Ends a seat's connection, and tells its client not to come back.</summary>
        public void Kick(int seat)
        {
            Calls.RequireIdle(nameof(Kick));
            Check(tr_server_kick(Pointer, Narrow.Seat(seat)));
        }

        /// <summary>Takes no more newcomers, as before a shutdown. The match goes on.</summary>
        public void Drain() => tr_server_drain(Pointer);

        /// <summary>Describes the connection to a seat's client.</summary>
        public LinkStats LinkTo(int seat) => tr_server_get_link_stats(Pointer, Narrow.Seat(seat));

        /// <summary>Sums up what a connected seat could see when its latest state was made.</summary>
        public ViewSummary ViewOf(int seat) => tr_server_get_view(Pointer, Narrow.Seat(seat));

        private protected override Status UpdateNative(ulong nanoseconds) => tr_server_update(server, nanoseconds);

        private protected override byte PollNative(MatchEvent* happened) => tr_server_poll(Pointer, happened);

        private protected override Status SubmitNative(tr_command* command) => tr_server_submit(Pointer, command);

        private protected override Status SendNative(ushort to, void* data, nuint size) =>
            tr_server_send(Pointer, to, data, size);

        private protected override byte ReceiveNative(tr_match_message* message) => tr_server_receive(Pointer, message);

        private protected override void FreeNative() => tr_server_destroy(server);

        private void Start(Game game, MatchOptions match, ServerOptions options)
        {
            using var scope = new Scope();
            var desc = new tr_server_desc
            {
                match = Describe(game, match),
                ticks = match.Ticks,
                transport = Use(options.Transport),
                min_clients = Narrow.Count(options.MinClients),
                state_rate = Narrow.Count(options.StateRate),
                bytes_per_second = Narrow.Count(options.BytesPerSecond),
                predict = PredictPointer,
                user = Memory.Handle(this),
                interruption_ms = Narrow.Milliseconds(options.Interruption),
                timeout_ms = Narrow.Milliseconds(options.Timeout),
                relay = Narrow.Flag(options.Relay),
                spectator_delay = Narrow.Count(options.SpectatorDelay),
                max_spectators = Narrow.Spectators(options.MaxSpectators),
                seats_per_key = Narrow.Count(options.SeatsPerKey),
            };
            desc.from_union.from = options.From == null ? null : options.From.LendTo(scope);
            tr_error error;
            server = tr_server_create(&desc, &error);
            Created(server == null ? null : tr_server_world(server), &error);
        }
    }
}
