using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>The options of a UDP socket. It needs either a key or <see cref="Unencrypted"/>.</summary>
    public sealed class UdpOptions
    {
        /// <summary>A numeric address. Default "127.0.0.1". To let other machines in, give "0.0.0.0".</summary>
        public string? Bind { get; set; }

        /// <summary>Default: any free port.</summary>
        public int Port { get; set; }

        /// <summary>Default 64.</summary>
        public int MaxConnections { get; set; }

        /// <summary>The key that all peers share, a server's secret, or a client's key for its seat.</summary>
        public SecretKey? Key { get; set; }

        /// <summary>For a client: the seat that its key was made for.</summary>
        public int Identity { get; set; }

        /// <summary>For a server: a client must prove that it has its seat's key.</summary>
        public bool PerSeat { get; set; }

        public bool Unencrypted { get; set; }
    }

    /// <summary>A UDP socket and its connections. Addresses are "HOST:PORT" or "[IPV6]:PORT".</summary>
    public sealed unsafe class UdpTransport : Transport
    {
        private readonly tr_udp* udp;

        public UdpTransport(UdpOptions options)
        {
            using var memory = new NativeMemory();
            tr_key key = options.Key?.Bytes ?? default;
            var desc = new tr_udp_desc
            {
                bind = memory.OptionalText(options.Bind),
                port = Narrow.UInt16(options.Port, "port"),
                max_connections = Narrow.Count(options.MaxConnections),
                key = options.Key == null ? null : &key,
                identity = Narrow.Seat(options.Identity),
                per_seat = Narrow.Flag(options.PerSeat),
                unencrypted = Narrow.Flag(options.Unencrypted),
            };
            tr_error error;
            udp = (tr_udp*)TreeringException.Made(tr_udp_create(&desc, &error), &error);
            Table = tr_udp_transport(udp);
        }

        /// <summary>The port that the socket is bound to.</summary>
        public int Port => tr_udp_port((tr_udp*)Alive(udp));

        /// <summary>Why the latest outgoing connection failed, such as a wrong key, or "".</summary>
        public string LastError => Utf8.Read(tr_udp_error((tr_udp*)Alive(udp))->message);

        private protected override void Free() => tr_udp_destroy(udp);
    }
}
