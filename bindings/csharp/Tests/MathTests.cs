using System;
using Treering;
using static Tests.Expect;
using static Treering.Native.Api;

namespace Tests
{
    internal static unsafe class MathTests
    {
        private static readonly long[] Edges =
        {
            0, 1, -1, 1L << 32, -1L << 32, (1L << 32) - 1, 1L << 31, 1L << 47, -1L << 47, 1L << 48, 0xB504F333F9DE,
            0xB504F333F9DF, long.MaxValue, long.MaxValue - 1, long.MinValue, long.MinValue + 1,
        };

        public static void FixedPointHasTheSameBitsAsC()
        {
            var random = new Random(1);
            for (int i = 0; i < 200_000; i++)
            {
                (Fix a, Fix b, Fix c) = (Draw(random), Draw(random), Draw(random));
                That((a + b).Raw == tr_fix_add(a.Raw, b.Raw) && (a - b).Raw == tr_fix_sub(a.Raw, b.Raw), "sum");
                That((a * b).Raw == tr_fix_mul(a.Raw, b.Raw), "product");
                That((-a).Raw == tr_fix_sub(0, a.Raw) && Fix.Abs(a).Raw == tr_fix_abs(a.Raw), "sign");
                That(Fix.Clamp(a, b, c).Raw == tr_fix_clamp(a.Raw, b.Raw, c.Raw), "clamp");
                That(Fix.Floor(a) == tr_fix_floor(a.Raw) && (double)a == tr_fix_to_double(a.Raw), "conversion");
            }
        }

        public static void VectorsHaveTheSameBitsAsC()
        {
            var random = new Random(2);
            for (int i = 0; i < 50_000; i++)
            {
                Vec3 a = new(Draw(random), Draw(random), Draw(random)),
                    b = new(Draw(random), Draw(random), Draw(random));
                Vec2 p = new(a.X, a.Y), q = new(b.X, b.Y);
                That(a + b == tr_vec3_add(a, b) && a - b == tr_vec3_sub(a, b) && a * b.X == tr_vec3_scale(a, b.X.Raw));
                That(Vec3.Dot(a, b).Raw == tr_vec3_dot(a, b) && Vec3.Cross(a, b) == tr_vec3_cross(a, b));
                That(p + q == tr_vec2_add(p, q) && p - q == tr_vec2_sub(p, q) && p * a.Z == tr_vec2_scale(p, a.Z.Raw));
                That(Vec2.Dot(p, q).Raw == tr_vec2_dot(p, q) && Vec2.Cross(p, q).Raw == tr_vec2_cross(p, q));
            }
        }

        public static void WhatCallsTheLibraryGivesKnownValues()
        {
            Equal((Fix)2.5, (Fix)5 / 2);
            Equal(3, Fix.Sqrt(9));
            Equal(5, new Vec2(3, -4).Length);
            Equal(new Vec3(0, 0, -1), new Vec3(0, 0, -7).Normalized);
            That(Fix.Abs(Fix.Atan2(1, 0) - Fix.Pi / 2) < (Fix)1e-6 && Fix.Abs(Fix.Cos(Fix.Pi) + 1) < (Fix)1e-6);
            Equal(0xE220A8397B1DCDAF, default(Rng).Next());
            Equal("-0.25 -1 0", $"{(Fix)(-0.25)} {Fix.Floor((Fix)(-0.25))} {(int)(Fix)(-0.25)}");
            Equal((Fix.MaxValue, Fix.MinValue, Fix.Zero), ((Fix)1e30, (Fix)(-1e30), (Fix)double.NaN));

            Blend blend = default;
            blend.Correct(new Vec3(4, 0, 0), default, TimeSpan.Zero, TimeSpan.FromSeconds(2));
            Equal(new Vec3(2, 0, 0), blend.OffsetAt(TimeSpan.FromSeconds(1)));
        }

        // Without a conversion of its own, the compiler takes a decimal through int, which drops the fraction.
        public static void EveryKindOfNumberConverts()
        {
            Equal((1L << 30, -429496729L), (((Fix)0.25m).Raw, ((Fix)(-0.1m)).Raw));
            Equal((Fix.MaxValue, Fix.MinValue), ((Fix)decimal.MaxValue, (Fix)decimal.MinValue));
            Equal(-2.5m, (decimal)(Fix)(-2.5));
            Equal(Fix.MinValue, (Fix)(decimal)Fix.MinValue);
            Equal((Fix.MaxValue, Fix.MinValue, Fix.MaxValue),
                ((Fix)(1L << 31), (Fix)long.MinValue, (Fix)ulong.MaxValue));
            (sbyte a, byte b, short c, ushort d, uint e, long f, ulong g, float h) = (1, 2, 3, 4, 5, 6, 7, 8);
            Fix sum = (Fix)a + (Fix)b + (Fix)c + (Fix)d + (Fix)e + (Fix)f + (Fix)g + (Fix)h;
            Equal((36, 36L, (byte)36), ((int)sum, (long)sum, (byte)sum));
        }

        private static Fix Draw(Random random)
        {
            long bits = ((long)random.Next() << 33) ^ ((long)random.Next() << 11) ^ random.Next();
            return Fix.FromRaw(random.Next(4) == 0 ? Edges[random.Next(Edges.Length)] : bits >> random.Next(64));
        }
    }
}
