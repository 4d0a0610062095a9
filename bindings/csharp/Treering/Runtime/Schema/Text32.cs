using System;
using System.Text;

namespace Treering
{
    /// <summary>Up to 32 bytes of UTF-8 text, for a field where a string cannot be. C's is <c>char[32]</c>.</summary>
    public unsafe struct Text32 : IEquatable<Text32>
    {
        public const int Capacity = 32;

        private fixed byte bytes[Capacity];

        public static implicit operator Text32(string text)
        {
            if (Encoding.UTF8.GetByteCount(text) > Capacity || text.Contains('\0'))
            {
                throw new ArgumentException($"a Text32 holds up to {Capacity} bytes of UTF-8, and no NUL");
            }
            Text32 result = default;
            Encoding.UTF8.GetBytes(text, new Span<byte>(result.bytes, Capacity));
            return result;
        }

        public static bool operator ==(Text32 a, Text32 b) => Used(&a).SequenceEqual(Used(&b));
        public static bool operator !=(Text32 a, Text32 b) => !(a == b);

        public readonly bool Equals(Text32 other) => this == other;
        public override readonly bool Equals(object? obj) => obj is Text32 other && this == other;

        /// <summary>Is the same in every process, as a string's is not.</summary>
        public override readonly int GetHashCode()
        {
            Text32 self = this;
            int hash = 0;
            foreach (byte part in Used(&self))
            {
                hash = hash * 31 + part;
            }
            return hash;
        }

        public override readonly string ToString()
        {
            Text32 self = this;
            return Encoding.UTF8.GetString(self.bytes, Used(&self).Length);
        }

        /// <summary>The bytes after the first NUL do not count.</summary>
        private static Span<byte> Used(Text32* text)
        {
            var all = new Span<byte>(text->bytes, Capacity);
            int length = all.IndexOf((byte)0);
            return length < 0 ? all : all[..length];
        }
    }
}
