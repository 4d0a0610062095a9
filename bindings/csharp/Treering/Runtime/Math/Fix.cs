using System;
using System.Globalization;
using System.Runtime.CompilerServices;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// A signed Q32.32 number, whose results have the same bits as C's <c>tr_fix</c> on every target. A result that is
    /// too large saturates, and products and quotients round toward zero.
    /// </summary>
    public readonly struct Fix : IEquatable<Fix>, IComparable<Fix>
    {
        /// <summary>The number times 2^32.</summary>
        public readonly long Raw;

        private Fix(long raw) => Raw = raw;

        public static Fix Zero => default;
        public static Fix One => new(TR_FIX_ONE);
        public static Fix Pi => new(TR_FIX_PI);
        public static Fix MinValue => new(TR_FIX_MIN);
        public static Fix MaxValue => new(TR_FIX_MAX);

        public static Fix FromRaw(long raw) => new(raw);

        public static implicit operator Fix(int value) => new(value * TR_FIX_ONE);

        /// <summary>
        /// Converts a constant, as in <c>(Fix)0.25</c>. Rounds toward zero and saturates. NaN gives 0.
        /// </summary>
        public static explicit operator Fix(double value)
        {
            double scaled = double.IsNaN(value) ? 0 : value * TR_FIX_ONE;
            return scaled >= TR_FIX_MAX ? MaxValue : scaled <= TR_FIX_MIN ? MinValue : new Fix((long)scaled);
        }

        /// <summary>Rounds toward zero and saturates.</summary>
        public static explicit operator Fix(decimal value) =>
            value >= 1L << 31 ? MaxValue : value <= int.MinValue ? MinValue : new Fix((long)(value * TR_FIX_ONE));

        // Each of these would otherwise fit several conversions equally well, which does not compile.
        public static implicit operator Fix(byte value) => (int)value;
        public static implicit operator Fix(ushort value) => (int)value;
        public static explicit operator Fix(uint value) => (Fix)(double)value;
        public static explicit operator Fix(long value) => (Fix)(double)value;
        public static explicit operator Fix(ulong value) => (Fix)(double)value;

        public static explicit operator decimal(Fix value) => (decimal)value.Raw / TR_FIX_ONE;

        /// <summary>Converts for drawing. Keep the result out of simulated state.</summary>
        public static explicit operator double(Fix value) => (double)value.Raw / TR_FIX_ONE;

        /// <summary>Converts for drawing. Keep the result out of simulated state.</summary>
        public static explicit operator float(Fix value) => (float)(double)value;

        /// <summary>Drops the fraction, as a cast of any C# number does. <see cref="Floor"/> rounds down.</summary>
        public static explicit operator int(Fix value) => (int)(value.Raw / TR_FIX_ONE);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Fix operator +(Fix a, Fix b)
        {
            long sum = a.Raw + b.Raw;
            return new Fix(((a.Raw ^ sum) & (b.Raw ^ sum)) >= 0 ? sum : Saturated(sum));
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Fix operator -(Fix a, Fix b)
        {
            long difference = a.Raw - b.Raw;
            return new Fix(((a.Raw ^ b.Raw) & (a.Raw ^ difference)) >= 0 ? difference : Saturated(difference));
        }

        public static Fix operator -(Fix value) => Zero - value;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Fix operator *(Fix a, Fix b)
        {
            // Long multiplication of the magnitudes, in digits of 32 bits.
            ulong x = Magnitude(a.Raw), y = Magnitude(b.Raw);
            ulong whole = (x >> 32) * (y >> 32);
            ulong rest = (x >> 32) * (uint)y + (uint)x * (y >> 32) + ((ulong)(uint)x * (uint)y >> 32);
            long sign = (a.Raw ^ b.Raw) >> 63;
            return new Fix(whole + (rest >> 32) > int.MaxValue
                ? TR_FIX_MAX ^ sign
                : ((long)((whole << 32) + rest) ^ sign) - sign);
        }

        /// <summary>
        /// Divides. Division by zero saturates with the sign of <paramref name="a"/>, and 0 / 0 is 0.
        /// </summary>
        public static Fix operator /(Fix a, Fix b) => new(tr_fix_div(a.Raw, b.Raw));

        public static bool operator ==(Fix a, Fix b) => a.Raw == b.Raw;
        public static bool operator !=(Fix a, Fix b) => a.Raw != b.Raw;
        public static bool operator <(Fix a, Fix b) => a.Raw < b.Raw;
        public static bool operator >(Fix a, Fix b) => a.Raw > b.Raw;
        public static bool operator <=(Fix a, Fix b) => a.Raw <= b.Raw;
        public static bool operator >=(Fix a, Fix b) => a.Raw >= b.Raw;

        public static int Floor(Fix value) => (int)(value.Raw >> 32);
        public static Fix Abs(Fix value) => value.Raw < 0 ? -value : value;
        public static Fix Min(Fix a, Fix b) => a < b ? a : b;
        public static Fix Max(Fix a, Fix b) => a > b ? a : b;
        public static Fix Clamp(Fix value, Fix low, Fix high) => value < low ? low : Min(value, high);

        /// <summary>Returns the square root, rounded down. A negative value gives 0.</summary>
        public static Fix Sqrt(Fix value) => new(tr_fix_sqrt(value.Raw));

        public static Fix Sin(Fix radians) => new(tr_fix_sin(radians.Raw));
        public static Fix Cos(Fix radians) => new(tr_fix_cos(radians.Raw));
        public static Fix Tan(Fix radians) => new(tr_fix_tan(radians.Raw));
        public static Fix Asin(Fix value) => new(tr_fix_asin(value.Raw));
        public static Fix Acos(Fix value) => new(tr_fix_acos(value.Raw));
        public static Fix Atan2(Fix y, Fix x) => new(tr_fix_atan2(y.Raw, x.Raw));

        public bool Equals(Fix other) => this == other;
        public override bool Equals(object? obj) => obj is Fix other && this == other;
        public override int GetHashCode() => Raw.GetHashCode();
        public int CompareTo(Fix other) => Raw.CompareTo(other.Raw);

        public override string ToString() => ((decimal)this).ToString("0.#########", CultureInfo.InvariantCulture);

        // A result that has wrapped has the wrong sign. Going by that frees the operands' registers in a hot loop.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static long Saturated(long wrapped) => TR_FIX_MIN ^ (wrapped >> 63);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static ulong Magnitude(long value) => (ulong)((value ^ (value >> 63)) - (value >> 63));
    }
}
