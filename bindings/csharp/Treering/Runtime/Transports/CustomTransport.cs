using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// Runs a match over a network library of your own. Each peer then needs the address of every seat.
    /// </summary>
    public sealed unsafe class CustomTransport : Transport
    {
        private const int MaxMessage = TR_MAX_RELIABLE + TR_MAX_OVERHEAD;

        private static readonly tr_transport Functions = new()
        {
            connect = FunctionPointer.To<tr_transport_connect_fn>(OnConnect),
            disconnect = FunctionPointer.To<tr_transport_disconnect_fn>(OnDisconnect),
            poll = FunctionPointer.To<tr_transport_poll_fn>(OnPoll),
            send_reliable = FunctionPointer.To<tr_transport_send_reliable_fn>(OnSendReliable),
            send_unreliable = FunctionPointer.To<tr_transport_send_unreliable_fn>(OnSendUnreliable),
            flush = FunctionPointer.To<tr_transport_flush_fn>(OnFlush),
        };

        private readonly ITransport library;
        private readonly byte* received;

        public CustomTransport(ITransport library)
        {
            this.library = library;
            received = Memory.Copy<byte>(new byte[MaxMessage]);
            tr_transport table = Functions;
            table.user = Memory.Handle(this);
            Table = table;
        }

        private delegate Status Operation(CustomTransport self, in Arguments call);

        private protected override void Free()
        {
        }

        private static Status Guard(void* user, in Arguments call, Operation operation)
        {
            CustomTransport self = NativeMemory.Target<CustomTransport>(user);
            CallState calls = self.UserCalls;
            calls.Depth++;
            try
            {
                return operation(self, call);
            }
            catch (Exception exception)
            {
                calls.Defer(exception);
                return Status.Transport;
            }
            finally
            {
                calls.Depth--;
            }
        }

        [MonoPInvokeCallback(typeof(tr_transport_connect_fn))]
        private static Status OnConnect(void* user, byte* address, Connection* connection) => Guard(
            user, new Arguments { Value = connection, Other = address }, (CustomTransport self, in Arguments call) =>
            {
                ((Connection*)call.Value)->Number = self.library.Connect(Utf8.Read((byte*)call.Other));
                return Status.Ok;
            });

        [MonoPInvokeCallback(typeof(tr_transport_disconnect_fn))]
        private static void OnDisconnect(void* user, Connection connection) =>
            Guard(user, new Arguments { Number = connection.Number }, (CustomTransport self, in Arguments call) =>
            {
                self.library.Disconnect(call.Number);
                return Status.Ok;
            });

        [MonoPInvokeCallback(typeof(tr_transport_poll_fn))]
        private static byte OnPoll(void* user, ulong now, tr_transport_event* into) => Narrow.Flag(
            Guard(user, new Arguments { Number = now, Value = into }, (CustomTransport self, in Arguments call) =>
                self.Poll(Narrow.Time(call.Number), (tr_transport_event*)call.Value)) == Status.Ok);

        [MonoPInvokeCallback(typeof(tr_transport_send_reliable_fn))]
        private static Status OnSendReliable(void* user, Connection connection, void* data, nuint size) =>
            Guard(user, new Arguments { Number = connection.Number, Value = data, Size = (int)size },
                (CustomTransport self, in Arguments call) => self.Send(call, true));

        [MonoPInvokeCallback(typeof(tr_transport_send_unreliable_fn))]
        private static Status OnSendUnreliable(void* user, Connection connection, void* data, nuint size) =>
            Guard(user, new Arguments { Number = connection.Number, Value = data, Size = (int)size },
                (CustomTransport self, in Arguments call) => self.Send(call, false));

        [MonoPInvokeCallback(typeof(tr_transport_flush_fn))]
        private static void OnFlush(void* user) => Guard(user, default, (CustomTransport self, in Arguments _) =>
        {
            self.library.Flush();
            return Status.Ok;
        });

        private Status Send(in Arguments call, bool reliable)
        {
            bool sent = library.Send(call.Number, new ReadOnlySpan<byte>(call.Value, call.Size), reliable);
            return sent || !reliable ? Status.Ok : Status.Limit;
        }

        private Status Poll(TimeSpan now, tr_transport_event* into)
        {
            TransportEvent happened;
            // Only a hostile machine sends more than the engine does, so such a message is dropped.
            do
            {
                if (!library.Poll(now, out happened))
                {
                    return Status.Absent;
                }
            }
            while (!happened.Data.Span.TryCopyTo(new Span<byte>(received, MaxMessage)));
            *into = new tr_transport_event
            {
                kind = happened.Kind,
                connection = new Connection { Number = happened.Connection },
                data = received,
                size = (nuint)happened.Data.Length,
                identity = Narrow.Seat(happened.Identity),
            };
            return Status.Ok;
        }
    }
}
