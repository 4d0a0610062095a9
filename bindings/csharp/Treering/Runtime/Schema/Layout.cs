using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Treering.Native;

namespace Treering
{
    /// <summary>Numbers the structs of this process from 1. Each world maps those numbers to its handles.</summary>
    internal static class Slots
    {
        private static readonly List<Type> Types = new();

        public static int Add(Type type)
        {
            lock (Types)
            {
                Types.Add(type);
                return Types.Count;
            }
        }

        public static Type TypeIn(int slot)
        {
            lock (Types)
            {
                return Types[slot - 1];
            }
        }
    }

    /// <summary>
    /// Views a struct as the engine's bytes. The binding asks for <c>struct</c>, not <c>unmanaged</c>, so that a
    /// reference is refused by the name of its field. The compiler's own error would not give that.
    /// </summary>
    internal static unsafe class Layout<T> where T : struct
    {
        public static readonly int Slot = Slots.Add(typeof(T));

        /// <summary>A struct without fields has one byte in C#, and none in the engine.</summary>
        private static readonly bool IsEmpty = FieldTable.FieldsOf(typeof(T)).Length == 0;

        private static T[] placeholders = new T[1];
        private static tr_field[]? table;

        public static int Size => IsEmpty ? 0 : Bytes(ref placeholders[0]).Length;

        /// <summary>The largest alignment up to 8 that divides the size, which is at least the true one.</summary>
        public static int Align => Math.Min(Size & -Size, 8);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Span<byte> Bytes(ref T value) => MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref value, 1));

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static ref T At(void* value) =>
            ref IsEmpty ? ref placeholders[0] : ref MemoryMarshal.GetReference(new Span<T>(value, 1));

        public static T AtOrDefault(void* value) => value == null ? default : At(value);

        public static Span<T> ArrayAt(void* values, int count)
        {
            if (!IsEmpty)
            {
                return new Span<T>(values, count);
            }
            T[] array = placeholders;
            return (array.Length >= count ? array : placeholders = new T[2 * count]).AsSpan(0, count);
        }

        /// <summary>Fills in a descriptor's fields, or throws if the struct cannot be simulated state.</summary>
        public static void Describe(tr_field_array64* fields)
        {
            table ??= FieldTable.Derive(typeof(T), Size, FirstByteSet);
            table.CopyTo(new Span<tr_field>(fields, Api.TR_MAX_FIELDS));
        }

        public static tr_input_desc DescribeAsInput(NativeMemory memory)
        {
            FieldTable.RefuseReferences(typeof(T));
            tr_input_desc desc = default;
            Describe(&desc.fields);
            desc.name = memory.Text(FieldTable.NameOf(typeof(T)));
            desc.size = (uint)Size;
            desc.align = (uint)Align;
            return desc;
        }

        private static int FirstByteSet(object boxed)
        {
            T value = (T)boxed;
            return Bytes(ref value).IndexOf(FieldTable.Mark);
        }
    }
}
