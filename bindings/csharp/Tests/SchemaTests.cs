using System;
using System.Linq;
using System.Runtime.InteropServices;
using Treering;
using static Tests.Expect;

namespace Tests
{
    internal static unsafe class SchemaTests
    {
        private enum Mood : byte { Calm, Cross }

        public static void TheTableFindsEveryKindOfFieldAtItsOffset()
        {
            using World world = World.Create();
            TypeHandle type = world.Register<Everything>();
            var value = new Everything
            {
                Flag = true,
                Wide = -2,
                Small = -3,
                Letter = 'x',
                Mood = Mood.Cross,
                Real = 1.5f,
                At = new Vec2(4, 5),
                Inner = new Inner { Byte = 6, Long = 7 },
                Label = "héllo",
                Legs = new Legs { Second = new Inner { Long = 8 } },
                Property = 9,
                Renamed = 10,
                Pair = (11, 12),
            };
            value.Ammo[2] = 13;
            using Snapshot empty = SnapshotOf(world, default);
            using Snapshot full = SnapshotOf(world, value);
            string found = string.Join(" ",
                Snapshot.Diff(empty, full).Select(d => $"{d.Field}={d.B}").OrderBy(s => s, StringComparer.Ordinal));
            Equal("Ammo[2]=13 At.x=4.0 At.y=5.0 Flag=true Inner.Byte=6 Inner.Long=7 " +
                  "Label=\"h\\xc3\\xa9llo\" Legs[1].Long=8 Letter=120 " +
                  "Mood=1 Pair.Item1=11 Pair.Item2=12 Property=9 Real=1.5 Small=-3 Wide=-2 hp=10", found);
            Equal("Everything", world.NameOf(type));
        }

        public static void InitialValuesDoNotHideTheOffsets()
        {
            using World world = World.Create();
            world.Register<Initialized>();
            Id node = world.AddChild(world.Scene, new Initialized());
            using Snapshot before = world.TakeSnapshot();
            world.Set(node, new Initialized { Hp = 7 });
            using Snapshot after = world.TakeSnapshot();
            Contains("Hp: 100 != 7", Snapshot.Diff(before, after).Single().ToString());
        }

        public static void AGenericStructIsNamedWithItsArguments()
        {
            using World world = World.Create();
            Equal("BufferedCounter", world.NameOf(world.Register<Buffered<Counter>>()));
            Equal("BufferedBufferedFix", world.NameOf(world.Register<Buffered<Buffered<Fix>>>()));
        }

        public static void PaddingIsNotPartOfTheState()
        {
            using World clean = World.Create(), dirty = World.Create();
            Inner garbage;
            new Span<byte>(&garbage, sizeof(Inner)).Fill(0xAB);
            (garbage.Byte, garbage.Long) = (1, 2);
            clean.Register<Inner>();
            dirty.Register<Inner>();
            clean.AddChild(clean.Scene, new Inner { Byte = 1, Long = 2 });
            dirty.AddChild(dirty.Scene, garbage);
            Equal(clean.Checksum(), dirty.Checksum());
        }

        public static void AReferenceIsRefusedWithItsFieldNamed()
        {
            using World world = World.Create();
            Fails(Status.Layout, () => world.Register<Named>(), "Named.Name is a reference (String)");
            Fails(Status.Layout, () => world.Register<Outer>(Category.Local), "Outer.Owner.Name");
            Fails(Status.Layout, () => world.Register<Listing>(Category.Event), "Listing.Items");
            Fails(Status.Layout, () => World.Create<Named>(), "Named.Name");
            Fails(Status.Layout, () => World.Start(new Game<Named>("g", _ => { }), new MatchOptions()), "Named.Name");
            Fails(Status.Invalid, () => world.AddChild<Named>(world.Scene), "Named is not registered");
        }

        public static void WhatDiffersBetweenMachinesIsRefused()
        {
            using World world = World.Create();
            Fails(Status.Layout, () => world.Register<Address>(), "Address.Handle is an address");
            Fails(Status.Layout, () => world.Register<Money>(), "Money.Amount is a Decimal");
            Fails(Status.Layout, () => world.Register<Overlaid>(), "Overlaid");
            world.Register<Address>(Category.Local);
            Fails(Status.DuplicateName, () => world.Register<Address>(Category.Local), "registered already");
            Throws<ArgumentException>(() => _ = (Text32)new string('é', 17), "32 bytes");
            That((Text32)"ab" == "ab" && (Text32)"ab" != "abc" && (Text32)new string('x', 32) != new string('x', 31));
        }

        private static Snapshot SnapshotOf(World world, Everything value)
        {
            if (!world.Has<Everything>(world.Scene))
            {
                world.AddComponent<Everything>(world.Scene);
            }
            world.Set(world.Scene, value);
            return world.TakeSnapshot();
        }

        private struct Inner
        {
            public byte Byte;
            public long Long;
        }

        [ArrayOfFields]
        private struct Legs
        {
            public Inner First, Second;
        }

        private struct Everything
        {
            public bool Flag;
            public long Wide;
            public sbyte Small;
            public char Letter;
            public Mood Mood;
            public float Real;
            public Vec2 At;
            public Inner Inner;
            public Text32 Label;
            public fixed short Ammo[3];
            public Legs Legs;
            [Name("hp")] public ushort Renamed;
            public (byte, long) Pair;

            public int Property { get; set; }
        }

        private struct Initialized
        {
            public bool Alive = true;
            public int Hp = 100;

            public Initialized()
            {
            }
        }

        private struct Buffered<T>
        {
            public T Value;
        }

        private struct Named
        {
            public int Number;
            public string Name;
        }

        private struct Outer
        {
            public Named Owner;
        }

        private struct Listing
        {
            public int[] Items { get; set; }
        }

        private struct Address
        {
            public IntPtr Handle;
        }

        private struct Money
        {
            public decimal Amount;
        }

        [StructLayout(LayoutKind.Explicit)]
        private struct Overlaid
        {
            [FieldOffset(0)] public int Whole;
            [FieldOffset(0)] public float Real;
        }
    }
}
