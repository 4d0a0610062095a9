using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// State outside the tree, such as a physics library's, that takes part in rollbacks, checksums and snapshots.
    /// Neither method may use the world. An exception comes out of the engine's call, and one in Save also
    /// undoes the step.
    /// </summary>
    public interface IForeignState
    {
        /// <summary>
        /// Returns how many bytes the state needs, and writes them if they fit. Equal states must give equal bytes.
        /// </summary>
        int Save(Span<byte> bytes);

        /// <summary>Restores exactly what was saved. It may return false for bytes that Save never gave.</summary>
        bool Load(ReadOnlySpan<byte> bytes);
    }

    public sealed unsafe partial class World
    {
        /// <summary>
        /// Registers an object as a type, which systems declare like any other. Each world needs an object of its own.
        /// </summary>
        public TypeHandle RegisterForeign<T>(T state) where T : class, IForeignState
        {
            var desc = new tr_foreign_desc
            {
                name = Definitions.Text(FieldTable.NameOf(typeof(T))),
                state = Keep(new Foreign(this, state ?? throw new ArgumentNullException(nameof(state)))),
                save = Foreign.Save,
                load = Foreign.Load,
            };
            registry.RequireNew<T>();
            TypeHandle type = tr_register_foreign(Pointer, &desc);
            Require(type.Number != 0);
            return registry.Add(typeof(T), type);
        }

        /// <summary>Returns the registered object, which the caller must not change.</summary>
        public T ReadForeign<T>() where T : class, IForeignState =>
            (T)NativeMemory.Target<Foreign>(Found(tr_foreign_read(Pointer, registry.Find(typeof(T))))).State;

        /// <summary>Returns the registered object, to change until the system ends or the world's next call.</summary>
        public T WriteForeign<T>() where T : class, IForeignState =>
            (T)NativeMemory.Target<Foreign>(Found(tr_foreign_write(Pointer, registry.Find(typeof(T))))).State;

        private sealed class Foreign
        {
            public static readonly IntPtr Save = FunctionPointer.To<tr_foreign_desc_save_fn>(OnSave);
            public static readonly IntPtr Load = FunctionPointer.To<tr_foreign_desc_load_fn>(OnLoad);

            public readonly IForeignState State;
            private readonly World world;
            private readonly CallbackBody save, load;

            public Foreign(World world, IForeignState state)
            {
                (this.world, State) = (world, state);
                save = (World _, in Arguments call) =>
                    *(nuint*)call.Other = Narrow.Count(state.Save(new Span<byte>(call.Value, call.Size)));
                load = (World _, in Arguments call) =>
                    *(nuint*)call.Other = Narrow.Flag(state.Load(new ReadOnlySpan<byte>(call.Value, call.Size)));
            }

            // The engine refuses a size past its limit, so that is how an exception fails the call.
            [MonoPInvokeCallback(typeof(tr_foreign_desc_save_fn))]
            private static nuint OnSave(void* user, void* bytes, nuint capacity)
            {
                Foreign self = NativeMemory.Target<Foreign>(user);
                return self.Call(self.save, bytes, capacity, uint.MaxValue);
            }

            [MonoPInvokeCallback(typeof(tr_foreign_desc_load_fn))]
            private static byte OnLoad(void* user, void* bytes, nuint size)
            {
                Foreign self = NativeMemory.Target<Foreign>(user);
                return (byte)self.Call(self.load, bytes, size, 0);
            }

            /// <summary>Returns the body's result, or `result` if it throws. The world is unusable meanwhile.</summary>
            private nuint Call(CallbackBody body, void* bytes, nuint size, nuint result)
            {
                var arguments = new Arguments { Value = bytes, Size = (int)size, Other = &result };
                world.Invoke(null, CallbackMode.Observer, body, arguments);
                return result;
            }
        }
    }
}
