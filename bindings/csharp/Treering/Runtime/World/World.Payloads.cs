using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Receives a message that its world cannot deliver, once its tick is final. It may only read.</summary>
    public delegate void Router(World world, RoutedMessage message);

    /// <summary>A message for another scene, or for a node that was gone when it arrived.</summary>
    public readonly unsafe ref struct RoutedMessage
    {
        private readonly World world;
        private readonly tr_command* message;

        internal RoutedMessage(World world, tr_command* message, bool gone)
        {
            this.world = world;
            this.message = message;
            IsGone = gone;
        }

        public Id To => message->to;

        /// <summary>The node was of this scene. Otherwise, deliver the message to the world at To.Location.</summary>
        public bool IsGone { get; }

        /// <summary>Copies the payload, or returns false if the message is of another type.</summary>
        public bool TryRead<T>(out T payload) where T : struct
        {
            bool matches = message->type.Number == world.TypeOf<T>().Number;
            payload = Layout<T>.AtOrDefault(matches ? message->payload : null);
            return matches;
        }
    }

    // Events, timers, messages, commands and effects. Register each payload with its category first.
    public sealed unsafe partial class World
    {
        /// <summary>
        /// Adds a subscriber to an event. It runs under the declaration of the system that publishes.
        /// </summary>
        public void Subscribe<T>(Action<World, Id, T> subscriber, bool serverOnly = false) where T : struct
        {
            void* user = Bind(CallbackMode.System, ForPayload(subscriber));
            Check(serverOnly
                ? tr_subscribe_server_only(Pointer, TypeOf<T>(), Callback.Node, user)
                : tr_subscribe(Pointer, TypeOf<T>(), Callback.Node, user));
        }

        /// <summary>Calls an event's subscribers. The node is what the event is about, and may be null.</summary>
        public void Publish<T>(Id node, T payload = default) where T : struct
        {
            TypeHandle type = TypeOf<T>();
            fixed (byte* bytes = Layout<T>.Bytes(ref payload))
            {
                Check(tr_publish(Edit(), node, type, bytes));
            }
        }

        /// <summary>
        /// Starts a timer that fires <paramref name="after"/> ticks, and then at intervals if there is an
        /// <paramref name="every"/>. A timer is a node under <paramref name="node"/>, so Remove cancels it.
        /// </summary>
        public Id StartTimer<T>(Id node, int after, T payload = default, int every = 0, Role role = Role.Child,
            ulong key = 0)
            where T : struct
        {
            var desc = new tr_timer_desc
            {
                type = TypeOf<T>(),
                node = node,
                after = Narrow.Count(after),
                every = Narrow.Count(every),
                role = role,
                key = key,
            };
            fixed (byte* bytes = Layout<T>.Bytes(ref payload))
            {
                desc.payload = bytes;
                return Created(tr_timer_start(Edit(), &desc));
            }
        }

        /// <summary>Returns the ticks until a timer fires, or 0 if it is gone.</summary>
        public long TicksLeft(Id timer) => tr_timer_left(Pointer, timer);

        public void PauseTimer(Id timer, bool paused = true) =>
            Check(tr_timer_pause(Edit(), timer, Narrow.Flag(paused)));

        public bool IsPaused(Id timer) => tr_timer_paused(Pointer, timer) != 0;

        /// <summary>Sends a message to a node of this scene or another. It arrives in the next tick.</summary>
        public void Send<T>(Id to, T payload = default) where T : struct
        {
            TypeHandle type = TypeOf<T>();
            fixed (byte* bytes = Layout<T>.Bytes(ref payload))
            {
                Check(tr_send(Edit(), to, type, bytes));
            }
        }

        /// <summary>Sets the function that gets the messages which this world cannot deliver.</summary>
        public void SetRouter(Router? router) =>
            Check(router == null
                ? tr_set_router(Pointer, default, null)
                : tr_set_router(Edit(), Callback.Route, Bind(CallbackMode.Observer, (World world, in Arguments call) =>
                    router(world, new RoutedMessage(world, (tr_command*)call.Value, call.Number != 0)))));

        /// <summary>
        /// Queues a seat's command for the next step, or with <paramref name="to"/> a message from another scene. In a
        /// match, use <see cref="IMatch.Submit"/>.
        /// </summary>
        public void Submit<T>(T payload, int seat = 0, Id to = default) where T : struct
        {
            var command = new tr_command { type = TypeOf<T>(), seat = Narrow.Seat(seat), to = to };
            fixed (byte* bytes = Layout<T>.Bytes(ref payload))
            {
                command.payload = bytes;
                Submit(command);
            }
        }

        /// <summary>Has a seat join in the next step.</summary>
        public void SubmitJoin(int seat) =>
            Submit(new tr_command { kind = CommandKind.Join, seat = Narrow.Seat(seat) });

        /// <summary>Has a seat leave in the next step.</summary>
        public void SubmitLeave(int seat) =>
            Submit(new tr_command { kind = CommandKind.Leave, seat = Narrow.Seat(seat) });

        /// <summary>
        /// Emits an effect, such as a sound, for <see cref="Present"/> to report. The cause and stamp are as in
        /// <see cref="NodeOptions"/>.
        /// </summary>
        public void Emit<T>(T payload = default, Id cause = default, ulong stamp = 0) where T : struct
        {
            var desc = new tr_effect_desc { type = TypeOf<T>(), cause = cause, stamp = stamp };
            fixed (byte* bytes = Layout<T>.Bytes(ref payload))
            {
                desc.payload = bytes;
                Check(tr_emit(Pointer, &desc));
            }
        }

        private void Submit(tr_command command) => Check(tr_submit(Pointer, &command));
    }
}
