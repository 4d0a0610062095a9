using System;

namespace Treering
{
    /// <summary>Describes one match of a game. Every machine in the match must give the same values.</summary>
    public sealed class MatchOptions
    {
        /// <summary>The number of player slots, late seats included.</summary>
        public int Seats { get; set; } = 1;

        /// <summary>So many of the highest seats start empty, and can join later.</summary>
        public int LateSeats { get; set; }

        /// <summary>The length of the match. 0 is endless.</summary>
        public ulong Ticks { get; set; }

        /// <summary>Bytes for the game's Start, such as a seed, a stage and character picks.</summary>
        public byte[] Setup { get; set; } = Array.Empty<byte>();

        /// <summary>Is part of every id, so that scenes can have distinct ids.</summary>
        public int Location { get; set; }

        /// <summary>The tick of the first state.</summary>
        public ulong FirstTick { get; set; }
    }
}
