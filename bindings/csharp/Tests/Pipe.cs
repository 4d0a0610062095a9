using System;
using System.Collections.Generic;
using Treering;

namespace Tests
{
    /// <summary>One end of a single connection in memory.</summary>
    internal sealed class Pipe : ITransport
    {
        private readonly Queue<TransportEvent> inbox = new();
        private Pipe? other;

        /// <summary>Is thrown by each poll.</summary>
        public Exception? Failure { get; set; }

        /// <summary>Runs in each of the other methods.</summary>
        public Action? OnCall { get; set; }

        public static (Pipe A, Pipe B) Pair()
        {
            var (a, b) = (new Pipe(), new Pipe());
            (a.other, b.other) = (b, a);
            return (a, b);
        }

        public ulong Connect(string address)
        {
            Deliver(TransportEventKind.Connected);
            inbox.Enqueue(new TransportEvent { Kind = TransportEventKind.Connected, Connection = 1 });
            return 1;
        }

        public void Disconnect(ulong connection) => Deliver(TransportEventKind.Disconnected);

        public bool Poll(TimeSpan now, out TransportEvent happened) =>
            Failure == null ? inbox.TryDequeue(out happened) : throw Failure;

        public bool Send(ulong connection, ReadOnlySpan<byte> data, bool reliable)
        {
            Deliver(TransportEventKind.Received, data.ToArray());
            return true;
        }

        public void Flush() => OnCall?.Invoke();

        private void Deliver(TransportEventKind kind, byte[]? data = null)
        {
            OnCall?.Invoke();
            other!.inbox.Enqueue(new TransportEvent { Kind = kind, Connection = 1, Data = data });
        }
    }
}
