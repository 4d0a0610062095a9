using System;
using static Treering.Native.Api;

namespace Treering
{
    public partial struct Id : IEquatable<Id>
    {
        public readonly bool IsNull => Bits == 0;

        /// <summary>The node's type. It is part of the id, so a stale id has it too.</summary>
        public readonly TypeHandle Type => tr_type_of(this);

        /// <summary>The location of the world that created the node.</summary>
        public readonly int Location => (int)tr_location_of(this);

        public static bool operator ==(Id a, Id b) => a.Bits == b.Bits;
        public static bool operator !=(Id a, Id b) => a.Bits != b.Bits;

        public readonly bool Equals(Id other) => this == other;
        public override readonly bool Equals(object? obj) => obj is Id other && this == other;
        public override readonly int GetHashCode() => Bits.GetHashCode();
        public override readonly string ToString() => Bits.ToString("x16");
    }
}
