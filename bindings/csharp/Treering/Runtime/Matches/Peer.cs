using System;
using System.Collections.Generic;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>The options of one peer. A member that is zero means the engine's default.</summary>
    public sealed class PeerOptions
    {
        /// <summary>This machine's seat, or 0 for a spectator.</summary>
        public int Seat { get; set; }

        /// <summary>This machine has so many seats, from <see cref="Seat"/> on. Default 1.</summary>
        public int SeatCount { get; set; }

        public Transport? Transport { get; set; }

        /// <summary>Where other seats are, by seat. One is enough over UDP, and seat 1 needs none.</summary>
        public Dictionary<int, string> Addresses { get; } = new();

        /// <summary>The address of a relay, to play through in place of <see cref="Addresses"/>.</summary>
        public string? Relay { get; set; }

        /// <summary>Ticks that may be predicted before the peer waits. Default 32.</summary>
        public int Window { get; set; }

        /// <summary>Ticks between asking for an input and using it.</summary>
        public int InputDelay { get; set; }

        /// <summary>The match is known to be running, so connect to any address.</summary>
        public bool Rejoin { get; set; }

        /// <summary>Left in a minority, the peer keeps calling the others, and rejoins their side.</summary>
        public bool SeekMajority { get; set; }

        /// <summary>For a spectator: ticks to stay behind the newest that it has.</summary>
        public int SpectatorDelay { get; set; }

        /// <summary>Default 8. Here, 0 admits none.</summary>
        public int? MaxSpectators { get; set; }

        /// <summary>The silence before an Interrupted event. Default 750 ms.</summary>
        public TimeSpan Interruption { get; set; }

        /// <summary>The silence before a machine is given up. Default 5 seconds.</summary>
        public TimeSpan Timeout { get; set; }

        /// <summary>Resumes the match from this whole snapshot.</summary>
        public Snapshot? From { get; set; }
    }

    /// <summary>A machine that simulates everything: among peers, through a relay, or in local play.</summary>
    public sealed unsafe class Peer : MatchDriver
    {
        private tr_peer* peer;

        private Peer(int seat) : base(seat)
        {
        }

        /// <inheritdoc/>
        public override bool IsFinished => tr_peer_finished(Pointer) != 0;

        /// <inheritdoc/>
        public override MatchResult Result => tr_peer_get_result(Pointer);

        /// <inheritdoc/>
        public override MatchStats Stats => tr_peer_get_stats(Pointer);

        private protected override tr_error* Error => tr_peer_error(peer);

        private tr_peer* Pointer => (tr_peer*)Alive(peer);

        /// <summary>Starts the game, and begins to connect. A spectator needs no input.</summary>
        public static Peer Create<TInput>(
            Game<TInput> game, MatchOptions match, PeerOptions options, InputSource<TInput>? input,
            InputPredictor<TInput>? predict = null) where TInput : struct =>
            Open(new Peer(options.Seat), created =>
            {
                created.SetInput(input, predict);
                created.Start(game, match, options);
            });

        /// <summary>Starts a match in which this machine has every seat.</summary>
        public static Peer Local<TInput>(Game<TInput> game, MatchOptions match, InputSource<TInput> input)
            where TInput : struct =>
            Create(game, match, new PeerOptions { Seat = 1, SeatCount = match.Seats }, input);

        /// <summary>Changes the input delay, which moves by one in each tick.</summary>
        public void SetInputDelay(int ticks) => Check(tr_peer_set_input_delay(Pointer, Narrow.Count(ticks)));

        /// <summary>Describes the connection to the machine that has a seat.</summary>
        public LinkStats LinkTo(int other) => tr_peer_get_link_stats(Pointer, Narrow.Seat(other));

        /// <summary>Saves both states of a desync with a seat, after its DesyncExplained event.</summary>
        public void SaveDesync(int other, Storage ours, Storage theirs)
        {
            tr_snapshot* own, foreign;
            Check(tr_peer_get_desync(Pointer, Narrow.Seat(other), &own, &foreign));
            Snapshot.Save(own, ours, this);
            Snapshot.Save(foreign, theirs, this);
        }

        private protected override Status UpdateNative(ulong nanoseconds) => tr_peer_update(peer, nanoseconds);

        private protected override byte PollNative(MatchEvent* happened) => tr_peer_poll(Pointer, happened);

        private protected override Status SubmitNative(tr_command* command) => tr_peer_submit(Pointer, command);

        private protected override Status SendNative(ushort to, void* data, nuint size) =>
            tr_peer_send(Pointer, to, data, size);

        private protected override byte ReceiveNative(tr_match_message* message) => tr_peer_receive(Pointer, message);

        private protected override void FreeNative() => tr_peer_destroy(peer);

        private void Start(Game game, MatchOptions match, PeerOptions options)
        {
            using var scope = new Scope();
            var desc = new tr_peer_desc
            {
                match = Describe(game, match),
                ticks = match.Ticks,
                seat = Narrow.Seat(options.Seat),
                seat_count = Narrow.Count(options.SeatCount),
                transport = Use(options.Transport),
                input = InputPointer,
                predict = PredictPointer,
                user = Memory.Handle(this),
                window = Narrow.Count(options.Window),
                input_delay = Narrow.Count(options.InputDelay),
                rejoin = Narrow.Flag(options.Rejoin),
                spectator_delay = Narrow.Count(options.SpectatorDelay),
                max_spectators = Narrow.Spectators(options.MaxSpectators),
                interruption_ms = Narrow.Milliseconds(options.Interruption),
                timeout_ms = Narrow.Milliseconds(options.Timeout),
            };
            desc.from_union.from = options.From == null ? null : options.From.LendTo(scope);
            desc.seek_majority_union.seek_majority = Narrow.Flag(options.SeekMajority);
            desc.relay_union.relay = Memory.OptionalText(options.Relay);
            foreach ((int other, string address) in options.Addresses)
            {
                if (other is < 1 or > TR_MAX_PEERS)
                {
                    throw new TreeringException(
                        Status.Invalid, $"there is an address for seat {other}; peers have 1 to {TR_MAX_PEERS}");
                }
                ((byte**)&desc.addresses)[other - 1] = Memory.Text(address);
            }
            tr_error error;
            peer = tr_peer_create(&desc, &error);
            Created(peer == null ? null : tr_peer_world(peer), &error);
        }
    }
}
