using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Authenticates and encrypts another transport. <see cref="UdpTransport"/> does that by itself.</summary>
    public sealed unsafe class SecureTransport : Transport
    {
        private tr_secure* secure;

        private SecureTransport()
        {
        }

        /// <summary>Wraps a transport. The other arguments are as in <see cref="UdpOptions"/>.</summary>
        public static SecureTransport Over(Transport inner, SecretKey key, int identity = 0, bool perSeat = false) =>
            Open(new SecureTransport(), created => created.Start(inner, key.Bytes, identity, perSeat));

        private protected override void Free() => tr_secure_destroy(secure);

        private void Start(Transport inner, tr_key key, int identity, bool perSeat)
        {
            var desc = new tr_secure_desc
            {
                transport = inner.LendTo(this),
                key = &key,
                identity = Narrow.Seat(identity),
                per_seat = Narrow.Flag(perSeat),
            };
            tr_error error;
            secure = (tr_secure*)TreeringException.Made(tr_secure_create(&desc, &error), &error);
            Table = tr_secure_transport(secure);
        }
    }
}
