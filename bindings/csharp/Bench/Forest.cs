using System;
using Treering;

namespace Bench
{
    internal struct Input
    {
        [Name("value")] public uint Value;
    }

    internal struct Unit { }

    internal struct Position
    {
        [Name("at")] public Vec3 At;
    }

    internal struct Velocity
    {
        [Name("by")] public Vec3 By;
    }

    internal struct Health
    {
        [Name("points")] public int Points;
        [Name("most")] public int Most;
    }

    internal unsafe struct Stats
    {
        [Name("values")] public fixed ulong Values[8];
    }

    /// <summary>The frame-move workload of bench/forest.c, as a user of the binding writes it.</summary>
    internal sealed class Forest : IDisposable
    {
        private const int Depth = 8;

        private readonly World world = World.Create<Input>(history: Depth);
        private uint input;

        public Forest(int units)
        {
            world.Register<Unit>();
            world.Register<Position>();
            world.Register<Velocity>();
            world.Register<Health>();
            world.Register<Stats>();
            world.AddSystem("move", Move,
                new() { ReadsInput = true, Reads = { typeof(Velocity) }, Writes = { typeof(Position) } });
            for (int i = 0; i < units; i++)
            {
                AddUnit(i);
            }
            while (world.Now < Depth)
            {
                world.Step();
            }
        }

        public ulong Checksum { get; private set; }

        public void Frame()
        {
            Span<Input> inputs = stackalloc Input[Depth];
            inputs.Fill(new Input { Value = ++input });
            world.RollBack<Input>(world.Now - Depth, inputs);
            world.Step<Input>(inputs[..1]);
            Checksum = world.Checksum();
        }

        public void Dispose() => world.Dispose();

        private static void Move(World world)
        {
            foreach (Rows rows in world.Query(new Query().Write<Position>().Read<Velocity>()))
            {
                Span<Position> positions = rows.Write<Position>();
                ReadOnlySpan<Velocity> velocities = rows.Read<Velocity>();
                for (int i = 0; i < positions.Length; i++)
                {
                    positions[i].At += velocities[i].By;
                }
            }
        }

        private unsafe void AddUnit(int i)
        {
            Stats stats;
            for (uint k = 0; k < 8; k++)
            {
                stats.Values[k] = k == 0 ? (uint)i : k == 1 ? 0 : k;
            }
            Id unit = world.AddChild<Unit>(world.Scene);
            world.AddComponent(unit, new Position { At = new Vec3(i, 0, Fix.FromRaw(-i)) });
            world.AddComponent(unit,
                new Velocity { By = new Vec3(Fix.FromRaw(i % 7 + 1), Fix.FromRaw(i % 5 - 2), Fix.FromRaw(3)) });
            world.AddComponent(unit, new Health { Points = 1_000_000, Most = 1_000_000 });
            world.AddComponent(unit, stats);
        }
    }
}
