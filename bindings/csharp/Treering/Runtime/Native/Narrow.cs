using System;

namespace Treering.Native
{
    /// <summary>Converts C#'s numbers and times to the engine's unsigned ones, without wrapping.</summary>
    internal static class Narrow
    {
        private const ulong NanosecondsPerTick = 100;

        public static uint Count(int value) =>
            value >= 0 ? (uint)value : throw new ArgumentOutOfRangeException(null, value, "a count cannot be negative");

        public static byte Flag(bool value) => value ? (byte)1 : (byte)0;

        public static ushort Seat(int seat) => UInt16(seat, nameof(seat));

        public static ushort UInt16(int value, string name) => value is >= 0 and <= ushort.MaxValue
            ? (ushort)value
            : throw new ArgumentOutOfRangeException(name, value, $"a {name} is from 0 to {ushort.MaxValue}");

        public static uint Spectators(int? most) => most == 0 ? Api.TR_NO_SPECTATORS : Count(most ?? 0);

        public static ulong Nanoseconds(TimeSpan time) => time >= TimeSpan.Zero
            ? checked((ulong)time.Ticks * NanosecondsPerTick)
            : throw new ArgumentOutOfRangeException(null, time, "a time cannot be negative");

        /// <summary>Rounds up, since 0 stands for the default.</summary>
        public static uint Milliseconds(TimeSpan time) => checked((uint)((Nanoseconds(time) + 999_999) / 1_000_000));

        public static TimeSpan Time(ulong nanoseconds) => new((long)(nanoseconds / NanosecondsPerTick));
    }
}
