using System;
using Treering.Native;

namespace Treering
{
    /// <summary>A message outside the simulation, as for chat or a lobby. Treat its bytes as hostile.</summary>
    public readonly struct MatchMessage
    {
        /// <summary>As a receiver: all other machines that are connected.</summary>
        public const int Everyone = Api.TR_EVERYONE;

        /// <summary>As a sender or receiver: the server or relay.</summary>
        public const int Server = Api.TR_SERVER;

        internal MatchMessage(int from, int to, ReadOnlyMemory<byte> data) => (From, To, Data) = (from, to, data);

        /// <summary>The sender's first seat, <see cref="Server"/>, or a spectator's number.</summary>
        public int From { get; }

        public int To { get; }

        /// <summary>Lasts until the match's next Receive.</summary>
        public ReadOnlyMemory<byte> Data { get; }
    }
}
