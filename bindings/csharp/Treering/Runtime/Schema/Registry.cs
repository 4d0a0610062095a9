using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Treering
{
    /// <summary>Knows which struct each type of one world has, so that no value is viewed as another.</summary>
    internal sealed class Registry
    {
        private readonly Dictionary<Type, TypeHandle> byType = new();
        private TypeHandle[] bySlot = Array.Empty<TypeHandle>();

        /// <summary>The input struct, or null in a world without input.</summary>
        public Type? Input { get; set; }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public TypeHandle Find<T>() where T : struct
        {
            TypeHandle handle = Find(Layout<T>.Slot);
            return handle.Number != 0 ? handle : throw NotRegistered(typeof(T));
        }

        /// <summary>Returns null for a struct that is not registered.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public TypeHandle Find(int slot) => (uint)slot < (uint)bySlot.Length ? bySlot[slot] : default;

        public TypeHandle Find(Type type) =>
            byType.TryGetValue(type, out TypeHandle handle) ? handle : throw NotRegistered(type);

        public void RequireNew<T>()
        {
            if (byType.ContainsKey(typeof(T)))
            {
                throw new TreeringException(Status.DuplicateName, $"{typeof(T).Name} is registered already");
            }
        }

        public TypeHandle Add<T>(TypeHandle handle) where T : struct
        {
            Array.Resize(ref bySlot, Math.Max(bySlot.Length, Layout<T>.Slot + 1));
            return bySlot[Layout<T>.Slot] = Add(typeof(T), handle);
        }

        public TypeHandle Add(Type type, TypeHandle handle) => byType[type] = handle;

        public void RequireInput<T>()
        {
            if (typeof(T) != Input)
            {
                throw new TreeringException(
                    Status.Invalid, $"the world's input is {Input?.Name ?? "nothing"}, not {typeof(T).Name}");
            }
        }

        public static TreeringException NotRegistered(Type type) =>
            new(Status.Invalid, $"{type.Name} is not registered");
    }
}
