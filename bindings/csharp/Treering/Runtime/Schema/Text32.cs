using System;
using System.Text;

namespace Treering
{
    /// <summary>Up to 32 bytes of UTF-8 text, for a field where a string cannot be. C's is <c>char[32]</c>.</summary>
    public unsafe struct Text32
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

        public override readonly string ToString()
        {
            Text32 self = this;
            int length = new Span<byte>(self.bytes, Capacity).IndexOf((byte)0);
            return Encoding.UTF8.GetString(self.bytes, length < 0 ? Capacity : length);
        }
    }
}
