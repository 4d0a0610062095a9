using System;

namespace Treering
{
    /// <summary>What a transport of your own reports about a connection.</summary>
    public struct TransportEvent
    {
        public TransportEventKind Kind;

        /// <summary>A number of your choice, but not 0, which no other open connection has.</summary>
        public ulong Connection;

        /// <summary>The message that was received. It is copied before the next poll.</summary>
        public ReadOnlyMemory<byte> Data;

        /// <summary>With Connected: the seat that the other side has proved to be, or 0.</summary>
        public int Identity;
    }

    /// <summary>
    /// A network library of your own, for <see cref="CustomTransport"/>. No method may block. An exception fails that
    /// one call, and the match's method that made it, usually Update, then throws it.
    /// </summary>
    public interface ITransport
    {
        /// <summary>Starts connecting, and returns the connection's number. A later poll reports the result.</summary>
        ulong Connect(string address);

        /// <summary>Closes a connection, which no further event may name.</summary>
        void Disconnect(ulong connection);

        /// <summary>Takes the next event. Both sides of a connection first report Connected.</summary>
        bool Poll(TimeSpan now, out TransportEvent happened);

        /// <summary>
        /// Sends a message. A reliable one must arrive once, whole and in order. Return false if too much is waiting,
        /// and the match tries again later.
        /// </summary>
        bool Send(ulong connection, ReadOnlySpan<byte> data, bool reliable);

        /// <summary>Sends what is queued. A match calls this at the end of each update.</summary>
        void Flush();
    }
}
