using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Describes the match that an <see cref="Enquiry"/> found.</summary>
    public sealed unsafe class Answer
    {
        internal Answer(tr_answer* answer)
        {
            (IsServer, IsRelay, IsRunning) = (answer->is_server != 0, answer->is_relay != 0, answer->running != 0);
            (GameName, Window) = (Utf8.Read(answer->game), (int)answer->window);
            (FreeSeat, OwnSeat) = (answer->seat, answer->own_seat);
            Match = new MatchOptions
            {
                Seats = (int)answer->match.seats,
                LateSeats = (int)answer->match.late_seats,
                Ticks = answer->ticks,
                Setup = new Span<byte>(answer->match.setup, (int)answer->match.setup_size).ToArray(),
                Location = (int)answer->match.location,
                FirstTick = answer->match.first_tick,
            };
        }

        public bool IsServer { get; }

        /// <summary>The server is a relay, so join it as a peer.</summary>
        public bool IsRelay { get; }

        public bool IsRunning { get; }

        public string GameName { get; }

        public MatchOptions Match { get; }

        public int Window { get; }

        /// <summary>A seat to take, or 0 if none is empty.</summary>
        public int FreeSeat { get; }

        /// <summary>The seat of the peer that answered.</summary>
        public int OwnSeat { get; }
    }

    /// <summary>Asks a peer or a server what match it runs. Dispose of it before a match uses the transport.</summary>
    public sealed unsafe class Enquiry : NativeObject
    {
        private tr_enquiry* enquiry;

        private Enquiry()
        {
        }

        /// <summary>
        /// Begins to call. A peer keeps the seat that it names free for a few seconds, if one is wanted.
        /// </summary>
        public static Enquiry Create(Transport transport, string address, bool wantsSeat = true) =>
            Open(new Enquiry(), created => created.Start(transport, address, wantsSeat));

        /// <summary>
        /// Returns the answer, or null until it has come. Call it once a frame. It throws if none will come.
        /// </summary>
        public Answer? Update() => Update(SteadyClock.Now);

        /// <inheritdoc cref="Update()"/>
        public Answer? Update(TimeSpan now)
        {
            ulong nanoseconds = Narrow.Nanoseconds(now);
            RequireAlive();
            Calls.Enter(nameof(Update));
            Status status = tr_enquiry_update(enquiry, nanoseconds);
            Calls.Leave();
            TreeringException.Check(status, tr_enquiry_error(enquiry));
            tr_answer* answer = tr_enquiry_answer(enquiry);
            return answer == null ? null : new Answer(answer);
        }

        private protected override void Free() => tr_enquiry_destroy(enquiry);

        private void Start(Transport transport, string address, bool wantsSeat)
        {
            var desc = new tr_enquiry_desc
            {
                transport = transport.LendTo(this),
                address = Memory.Text(address),
                wants_seat = Narrow.Flag(wantsSeat),
            };
            tr_error error;
            enquiry = tr_enquiry_create(&desc, &error);
            Calls.ThrowDeferred();
            TreeringException.Made(enquiry, &error);
        }
    }
}
