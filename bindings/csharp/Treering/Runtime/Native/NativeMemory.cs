using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Treering.Native
{
    /// <summary>Owns what the engine is given pointers to: blocks, texts and handles of managed objects.</summary>
    internal sealed unsafe class NativeMemory : IDisposable
    {
        private readonly List<IntPtr> blocks = new();
        private readonly List<GCHandle> handles = new();

        public static T Target<T>(void* handle) where T : class => (T)GCHandle.FromIntPtr((IntPtr)handle).Target!;

        public void* Handle(object target)
        {
            GCHandle handle = GCHandle.Alloc(target);
            handles.Add(handle);
            return (void*)GCHandle.ToIntPtr(handle);
        }

        /// <summary>Frees a handle that the engine no longer has.</summary>
        public void Forget(void* address)
        {
            GCHandle handle = GCHandle.FromIntPtr((IntPtr)address);
            handles.Remove(handle);
            handle.Free();
        }

        public T* Copy<T>(ReadOnlySpan<T> values) where T : unmanaged
        {
            IntPtr block = Marshal.AllocHGlobal(Math.Max(1, checked(values.Length * sizeof(T))));
            blocks.Add(block);
            values.CopyTo(new Span<T>((void*)block, values.Length));
            return (T*)block;
        }

        public T* Copy<T>(T value) where T : unmanaged => Copy(new ReadOnlySpan<T>(&value, 1));

        public byte* OptionalText(string? text) => text == null ? null : Text(text);

        public byte* Text(string text)
        {
            if (text == null)
            {
                throw new ArgumentNullException(null, "a name, path or address is null");
            }
            if (text.Contains('\0'))
            {
                throw new ArgumentException("a name, path or address cannot contain a NUL character");
            }
            return Copy<byte>(Encoding.UTF8.GetBytes(text + '\0'));
        }

        public void Dispose()
        {
            blocks.ForEach(Marshal.FreeHGlobal);
            handles.ForEach(handle => handle.Free());
            blocks.Clear();
            handles.Clear();
        }
    }
}
