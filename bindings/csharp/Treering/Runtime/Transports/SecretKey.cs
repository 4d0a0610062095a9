using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>A shared secret of 32 random bytes, which the game's own lobby hands out.</summary>
    public sealed unsafe class SecretKey
    {
        private const int Digits = 64;

        private SecretKey(Status status, tr_key* key, tr_error* error)
        {
            TreeringException.Check(status, error);
            Bytes = *key;
        }

        internal tr_key Bytes { get; }

        /// <summary>Makes a key from the operating system's source of randomness.</summary>
        public static SecretKey Generate()
        {
            tr_key key;
            tr_error error;
            return new SecretKey(tr_key_generate(&key, &error), &key, &error);
        }

        /// <summary>Reads 64 hexadecimal digits. White space and a byte order mark around them are ignored.</summary>
        public static SecretKey Parse(string hex)
        {
            using var memory = new NativeMemory();
            tr_key key;
            tr_error error;
            return new SecretKey(tr_key_parse(memory.Text(hex.TrimStart('\uFEFF').Trim()), &key, &error), &key, &error);
        }

        /// <summary>
        /// Derives one seat's key from a server's secret. It reveals neither that nor another seat's.
        /// </summary>
        public SecretKey ForSeat(int seat)
        {
            tr_key secret = Bytes, key;
            tr_error error;
            return new SecretKey(tr_key_for_seat(&secret, Narrow.Seat(seat), &key, &error), &key, &error);
        }

        /// <summary>
        /// Returns what <see cref="Parse"/> reads. ToString does not, so that no log gets the key by accident.
        /// </summary>
        public string ToHex()
        {
            tr_key key = Bytes;
            byte* hex = stackalloc byte[Digits + 1];
            tr_key_format(&key, hex);
            return Utf8.Read(hex);
        }
    }
}
