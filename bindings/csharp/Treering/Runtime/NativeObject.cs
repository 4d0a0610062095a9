using System;
using System.Collections.Generic;
using System.Threading;
using Treering.Native;

namespace Treering
{
    /// <summary>
    /// An object of the engine. Use it from one thread at a time, and dispose of it. It has no finalizer, because that
    /// could free memory that a running call still uses.
    /// </summary>
    public abstract unsafe class NativeObject : IDisposable
    {
        private readonly List<NativeObject> dependencies = new();
        private int references = 1;
        private bool disposed;

        private protected NativeObject(CallState? calls = null) => Calls = calls ?? new CallState();

        internal CallState Calls { get; set; }

        internal bool IsFreed { get; private set; }

        /// <summary>Is freed after the native object.</summary>
        internal NativeMemory Memory { get; } = new();

        /// <summary>
        /// Frees the object, or if another still uses it, as a match uses its transport, once that one is disposed.
        /// Any later use throws <see cref="ObjectDisposedException"/>.
        /// </summary>
        public virtual void Dispose()
        {
            if (!disposed)
            {
                Calls.RequireIdle(nameof(Dispose));
                Close();
                Calls.ThrowDeferred();
            }
        }

        internal void Close()
        {
            if (!disposed)
            {
                disposed = true;
                Release();
            }
        }

        internal void RequireAlive()
        {
            if (disposed)
            {
                throw new ObjectDisposedException(GetType().Name);
            }
        }

        internal void Release()
        {
            if (Interlocked.Decrement(ref references) == 0)
            {
                Free();
                IsFreed = true;
                Memory.Dispose();
                dependencies.ForEach(dependency => dependency.Release());
            }
        }

        /// <summary>Keeps another object's native part for as long as this one's.</summary>
        internal void DependOn(NativeObject other)
        {
            other.RequireAlive();
            if (!dependencies.Contains(other))
            {
                Interlocked.Increment(ref other.references);
                dependencies.Add(other);
            }
        }

        /// <summary>Takes over an object that only this one uses, which is then freed just after this one.</summary>
        internal void Adopt(NativeObject part) => dependencies.Add(part);

        /// <summary>Finishes making an object, and frees what it holds if that throws.</summary>
        internal static T Open<T>(T created, Action<T> open) where T : NativeObject
        {
            try
            {
                open(created);
                created.Calls.ThrowDeferred();
                return created;
            }
            catch
            {
                created.Close();
                throw;
            }
        }

        private protected void* Alive(void* pointer)
        {
            RequireAlive();
            return pointer;
        }

        /// <summary>Frees the native object, which is null if it was never made.</summary>
        private protected abstract void Free();
    }
}
