using System;
using System.Runtime.InteropServices;

namespace Treering
{
    /// <summary>
    /// Holds the copies that reads give between steps. They are in a managed array, so a reference that is kept too
    /// long still points at memory that the garbage collector keeps.
    /// </summary>
    internal unsafe struct Copies
    {
        // Past this many words a full array is replaced but not doubled, so a world that never steps stays bounded.
        private const int MaxDoubled = 8 << 20;

        // The terms of a query, its ids and its parents.
        private const int MaxColumns = Native.Api.TR_MAX_TERMS + 2;

        private ulong[]? words;
        private (IntPtr Source, int Size, ulong[] Words, int Start)[]? columns;
        private int columnCount;

        /// <summary>The words in use. Lowering it reuses those above.</summary>
        public int Used;

        public Span<T> Of<T>(void* values, int count) where T : struct
        {
            if (Layout<T>.Size == 0)
            {
                return Layout<T>.ArrayAt(null, count);
            }
            int size = checked(Layout<T>.Size * count);
            int needed = (size + 7) / 8;
            if (words == null || words.Length - Used < needed)
            {
                words = new ulong[Math.Max(needed, Math.Min(2 * (words?.Length ?? 64), MaxDoubled))];
                Used = 0;
            }
            Span<byte> copy = MemoryMarshal.AsBytes(words.AsSpan(Used, needed))[..size];
            Used += needed;
            new Span<byte>(values, size).CopyTo(copy);
            return MemoryMarshal.Cast<byte, T>(copy);
        }

        /// <summary>Copies a query's column only once, since a loop may ask for it again at every index.</summary>
        public Span<T> OfColumn<T>(void* values, int count) where T : struct
        {
            int size = checked(Layout<T>.Size * count);
            columns ??= new (IntPtr, int, ulong[], int)[MaxColumns];
            for (int i = 0; i < columnCount; i++)
            {
                if (columns[i].Source == (IntPtr)values && columns[i].Size == size)
                {
                    Span<byte> bytes = MemoryMarshal.AsBytes(columns[i].Words.AsSpan(columns[i].Start));
                    return MemoryMarshal.Cast<byte, T>(bytes[..size]);
                }
            }
            Span<T> copy = Of<T>(values, count);
            if (size > 0)
            {
                columnCount %= MaxColumns;
                columns[columnCount++] = ((IntPtr)values, size, words!, Used - (size + 7) / 8);
            }
            return copy;
        }

        /// <summary>Call this when the engine's values may have changed, or <see cref="Used"/> is lowered.</summary>
        public void ForgetColumns() => columnCount = 0;
    }
}
