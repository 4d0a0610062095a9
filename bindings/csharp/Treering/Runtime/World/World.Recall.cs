using System;
using System.Runtime.InteropServices;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Stands for the earlier values of a type, in a declaration or a <see cref="Filter"/>.</summary>
    public readonly struct Past<T> where T : struct
    {
    }

    // Lag compensation: a system looks at a type as a player saw it, some ticks ago.
    public sealed unsafe partial class World
    {
        private static readonly IntPtr RecallFunction = FunctionPointer.To<tr_recall_fn>(OnRecall);

        /// <summary>
        /// Keeps a type's values for so many ticks, as a type whose name is "Past" and then the type's.
        /// </summary>
        /// <param name="ticks">How many ticks are kept.</param>
        /// <param name="on">Keeps only the nodes whose parent is of this type.</param>
        public TypeHandle RegisterPast<T>(int ticks, Type? on = null) where T : struct
        {
            RequireNew<Past<T>>();
            var desc = new tr_past_desc
            {
                name = Definitions.Text("Past" + NameOf(TypeOf<T>())),
                of = TypeOf<T>(),
                on = on == null ? default : registry.Find(on),
                ticks = Narrow.Count(ticks),
            };
            return Registered<Past<T>>(tr_register_past(Pointer, &desc));
        }

        /// <summary>Returns how many ticks ago lies the state that a seat saw when it made this tick's input.</summary>
        public Fix SeatLag(int seat) => Fix.FromRaw(tr_seat_lag(Pointer, Narrow.Seat(seat)));

        /// <summary>
        /// Gives the nodes of a type as they were, and fills the spans as <see cref="ReadAllDrawn"/> does. The system
        /// must declare <see cref="Past{T}"/> as read.
        /// </summary>
        public int Recall<T>(Fix ticksAgo, Span<T> values, Span<Id> ids = default, Span<Id> parents = default)
            where T : struct
        {
            TypeHandle past = TypeOf<Past<T>>();
            fixed (byte* bytes = MemoryMarshal.AsBytes(values))
            fixed (Id* firstId = ids, firstParent = parents)
            {
                var recalled = new Recalled
                {
                    Values = bytes,
                    Ids = firstId,
                    Parents = firstParent,
                    Size = Layout<T>.Size,
                    Capacity = Capacity(values.Length, ids.Length, parents.Length),
                };
                Check(tr_recall(Pointer, past, ticksAgo.Raw, RecallFunction, &recalled));
                return recalled.Count;
            }
        }

        [MonoPInvokeCallback(typeof(tr_recall_fn))]
        private static void OnRecall(tr_world* world, Id node, Id parent, void* value, void* user)
        {
            var into = (Recalled*)user;
            int index = into->Count++;
            if (index >= into->Capacity)
            {
                return;
            }
            if (into->Values != null)
            {
                Buffer.MemoryCopy(value, into->Values + (long)index * into->Size, into->Size, into->Size);
            }
            if (into->Ids != null)
            {
                into->Ids[index] = node;
            }
            if (into->Parents != null)
            {
                into->Parents[index] = parent;
            }
        }

        private struct Recalled
        {
            public byte* Values;
            public Id* Ids, Parents;
            public int Size, Capacity, Count;
        }
    }
}
