using System;
using System.Runtime.InteropServices;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Says how a node differs from what the previous <see cref="World.Present"/> showed.</summary>
    public readonly unsafe struct Change<T> where T : struct
    {
        internal Change(tr_change* change)
        {
            (Kind, Node, Parent) = (change->kind, change->node, change->parent);
            (Key, Role, Owner) = (change->key, change->role, change->owner);
            (Moved, OutOfView) = (change->moved != 0, change->out_of_view != 0);
            Before = Layout<T>.AtOrDefault(change->before);
            After = Layout<T>.AtOrDefault(change->after);
            Corrected = change->corrected == null ? null : Layout<T>.At(change->corrected);
        }

        public ChangeKind Kind { get; }
        public Id Node { get; }
        public Id Parent { get; }
        public ulong Key { get; }
        public Role Role { get; }
        public int Owner { get; }

        /// <summary>The node's parent, role, key or owner has changed.</summary>
        public bool Moved { get; }

        /// <summary>On a client: the node has left the seat's view.</summary>
        public bool OutOfView { get; }

        /// <summary>The value that was shown, or zero if the node appeared.</summary>
        public T Before { get; }

        /// <summary>The value now, or zero if the node vanished.</summary>
        public T After { get; }

        /// <summary>The true value at the tick that was shown, if a rollback has proved Before wrong.</summary>
        public T? Corrected { get; }
    }

    /// <summary>Reports an effect: once as predicted, and later once as confirmed or cancelled.</summary>
    public readonly unsafe struct Effect<T> where T : struct
    {
        internal Effect(tr_effect* effect)
        {
            (State, Id, Cause) = (effect->state, effect->id, effect->cause);
            (Tick, Age, Changed) = (effect->tick, effect->age, effect->changed != 0);
            Payload = Layout<T>.AtOrDefault(effect->payload);
        }

        public EffectState State { get; }

        /// <summary>Is the same in every report of this effect.</summary>
        public Id Id { get; }

        public Id Cause { get; }
        public ulong Tick { get; }

        /// <summary>
        /// Ticks from its emission to the time that is drawn, which tells how far into a sound to start.
        /// </summary>
        public ulong Age { get; }

        /// <summary>The confirmed payload differs from the predicted one.</summary>
        public bool Changed { get; }

        public T Payload { get; }
    }

    public sealed unsafe partial class World
    {
        /// <summary>How far a match's clock has moved from this tick towards the next, from 0 to 1.</summary>
        public double TickFraction => tr_tick_fraction(Pointer);

        /// <summary>
        /// Adds a listener for the nodes of a type that appear, vanish or change. It can read the world, and change
        /// only local nodes. Dispose of the result to remove the listener.
        /// </summary>
        public IDisposable Listen<T>(Action<World, Change<T>> listener) where T : struct =>
            new Listener(this, new tr_listener_desc { type = TypeOf<T>(), on_change = Callback.Report },
                (World world, in Arguments call) => listener(world, new Change<T>((tr_change*)call.Value)));

        /// <summary>Adds a listener for the effects of a type, as <see cref="Listen"/> does for nodes.</summary>
        public IDisposable ListenForEffects<T>(Action<World, Effect<T>> listener, bool confirmedOnly = false)
            where T : struct =>
            new Listener(this,
                new tr_listener_desc
                {
                    type = TypeOf<T>(),
                    on_effect = Callback.Report,
                    confirmed_only = Narrow.Flag(confirmedOnly),
                },
                (World world, in Arguments call) => listener(world, new Effect<T>((tr_effect*)call.Value)));

        /// <summary>
        /// Reports to the listeners what has changed since the previous call. Call it once a frame. If a listener
        /// throws, the others still run, and this then throws the first such exception.
        /// </summary>
        public void Present() => Check(Leave(tr_present(Enter())));

        /// <summary>
        /// Returns a value as it should be drawn, with its fixed-point and float fields interpolated.
        /// </summary>
        public T ReadDrawn<T>(Id node) where T : struct
        {
            TypeHandle type = TypeOf<T>();
            T value = default;
            fixed (byte* bytes = Layout<T>.Bytes(ref value))
            {
                Check(tr_read_drawn(Pointer, node, type, bytes));
            }
            return value;
        }

        /// <summary>
        /// Does what <see cref="ReadDrawn"/> does for every node of a type. Fills the spans that are not empty, as far
        /// as the shortest of them goes, and returns how many nodes there are.
        /// </summary>
        public int ReadAllDrawn<T>(Span<T> values, Span<Id> ids = default, Span<Id> parents = default) where T : struct
        {
            TypeHandle type = TypeOf<T>();
            int capacity = Capacity(values.Length, ids.Length, parents.Length);
            fixed (byte* bytes = MemoryMarshal.AsBytes(values))
            fixed (Id* firstId = ids, firstParent = parents)
            {
                return Counted((uint)tr_read_all_drawn(Ask(), type, bytes, firstId, firstParent, (nuint)capacity));
            }
        }

        /// <summary>
        /// Returns the time at which a node is drawn. On a client, a mirrored node's lies in the past.
        /// </summary>
        public DrawnTime DrawnTimeOf(Id node) => tr_drawn_time_of(Pointer, node);

        private static int Capacity(int a, int b, int c)
        {
            static int Shorter(int a, int b) => a == 0 || b == 0 ? a + b : Math.Min(a, b);
            return Shorter(Shorter(a, b), c);
        }

        private int Counted(uint count)
        {
            if (count == 0)
            {
                ThrowIfRefused();
            }
            return (int)count;
        }

        private sealed class Listener : IDisposable
        {
            private readonly tr_listener_desc desc;
            private World? world;

            public Listener(World world, tr_listener_desc desc, CallbackBody body)
            {
                desc.user = world.Bind(CallbackMode.Observer, body);
                world.Check(tr_listen(world.Pointer, &desc));
                (this.world, this.desc) = (world, desc);
            }

            public void Dispose()
            {
                if (world != null && world.pointer != null)
                {
                    tr_listener_desc added = desc;
                    world.Check(tr_unlisten(world.pointer, &added));
                    world.Memory.Forget(desc.user);
                }
                world = null;
            }
        }
    }
}
