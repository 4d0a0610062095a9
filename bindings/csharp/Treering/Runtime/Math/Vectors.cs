using System;
using System.Runtime.CompilerServices;
using static Treering.Native.Api;

namespace Treering
{
    public partial struct Vec2 : IEquatable<Vec2>
    {
        public Vec2(Fix x, Fix y) => (X, Y) = (x, y);

        /// <summary>The length, rounded down. It is exact even where the squared length would overflow.</summary>
        public readonly Fix Length => Fix.FromRaw(tr_vec2_length(this));

        /// <summary>The vector of length 1 in the same direction. The zero vector gives itself.</summary>
        public readonly Vec2 Normalized => tr_vec2_normalize(this);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vec2 operator +(Vec2 a, Vec2 b) => new(a.X + b.X, a.Y + b.Y);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vec2 operator -(Vec2 a, Vec2 b) => new(a.X - b.X, a.Y - b.Y);

        public static Vec2 operator -(Vec2 v) => new(-v.X, -v.Y);
        public static Vec2 operator *(Vec2 v, Fix factor) => new(v.X * factor, v.Y * factor);
        public static Vec2 operator *(Fix factor, Vec2 v) => v * factor;
        public static Vec2 operator /(Vec2 v, Fix divisor) => new(v.X / divisor, v.Y / divisor);
        public static bool operator ==(Vec2 a, Vec2 b) => a.X == b.X && a.Y == b.Y;
        public static bool operator !=(Vec2 a, Vec2 b) => !(a == b);

        public static Fix Dot(Vec2 a, Vec2 b) => a.X * b.X + a.Y * b.Y;

        /// <summary>Is positive if <paramref name="b"/> lies counter-clockwise from <paramref name="a"/>.</summary>
        public static Fix Cross(Vec2 a, Vec2 b) => a.X * b.Y - a.Y * b.X;

        /// <summary>Returns the vector rotated counter-clockwise.</summary>
        public readonly Vec2 Rotated(Fix radians) => tr_vec2_rotate(this, radians.Raw);

        public readonly bool Equals(Vec2 other) => this == other;
        public override readonly bool Equals(object? obj) => obj is Vec2 other && this == other;
        public override readonly int GetHashCode() => X.GetHashCode() * 31 + Y.GetHashCode();
        public override readonly string ToString() => $"({X}, {Y})";
    }

    public partial struct Vec3 : IEquatable<Vec3>
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Vec3(Fix x, Fix y, Fix z) => (X, Y, Z) = (x, y, z);

        /// <summary>The length, rounded down. It is exact even where the squared length would overflow.</summary>
        public readonly Fix Length => Fix.FromRaw(tr_vec3_length(this));

        /// <summary>The vector of length 1 in the same direction. The zero vector gives itself.</summary>
        public readonly Vec3 Normalized => tr_vec3_normalize(this);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vec3 operator +(Vec3 a, Vec3 b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vec3 operator -(Vec3 a, Vec3 b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

        public static Vec3 operator -(Vec3 v) => new(-v.X, -v.Y, -v.Z);
        public static Vec3 operator *(Vec3 v, Fix factor) => new(v.X * factor, v.Y * factor, v.Z * factor);
        public static Vec3 operator *(Fix factor, Vec3 v) => v * factor;
        public static Vec3 operator /(Vec3 v, Fix divisor) => new(v.X / divisor, v.Y / divisor, v.Z / divisor);
        public static bool operator ==(Vec3 a, Vec3 b) => a.X == b.X && a.Y == b.Y && a.Z == b.Z;
        public static bool operator !=(Vec3 a, Vec3 b) => !(a == b);

        public static Fix Dot(Vec3 a, Vec3 b) => a.X * b.X + a.Y * b.Y + a.Z * b.Z;

        public static Vec3 Cross(Vec3 a, Vec3 b) =>
            new(a.Y * b.Z - a.Z * b.Y, a.Z * b.X - a.X * b.Z, a.X * b.Y - a.Y * b.X);

        public readonly bool Equals(Vec3 other) => this == other;
        public override readonly bool Equals(object? obj) => obj is Vec3 other && this == other;
        public override readonly int GetHashCode() => (X.GetHashCode() * 31 + Y.GetHashCode()) * 31 + Z.GetHashCode();
        public override readonly string ToString() => $"({X}, {Y}, {Z})";
    }
}
