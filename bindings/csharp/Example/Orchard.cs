using System;
using System.Buffers.Binary;
using Treering;

namespace Humans
{
    /// <summary>Humans walk about an orchard, pick fruit into their bags, and eat it.</summary>
    public static class Orchard
    {
        private const int Trees = 40, HalfSide = 6, TicksToRipen = 90;

        private static readonly Text32[] Names = { "", "apple", "pear", "plum" };

        public static Game<Pad> Game { get; } = new("orchard", Define) { Start = Plant, Bot = PlayBot };

        /// <summary>Wanders, and turns three times a second.</summary>
        public static Pad Wander(ulong seed, int seat, ulong tick)
        {
            var rng = new Rng(seed + (ulong)seat, tick / 20);
            return new Pad { X = (sbyte)(rng.Below(3) - 1), Y = (sbyte)(rng.Below(3) - 1) };
        }

        private static void Define(World world)
        {
            world.Register<Human>();
            world.Register<Head>();
            world.Register<Eye>();
            world.Register<Bag>();
            world.Register<Position>();
            world.Register<Stomach>();
            world.Register<Item>();
            world.Register<Tree>();
            world.Register<Ripen>(Category.Timer);
            world.Register<Eat>(Category.Command);
            world.Register<Fed>(Category.Event);
            world.Register<Picked>(Category.Effect);
            Space trees = world.AddSpace<Position>("trees", nameof(Position.At), new() { On = typeof(Tree) });

            world.OnJoin("arrive", Arrive);
            world.OnCommand<Eat>("eat", EatFromBag);
            world.OnTimer<Ripen>("ripen", (w, tree, _, _) => w.Write<Tree>(tree).Ripe = true);
            world.AddEntitySystem("walk", new Query().Read<Human>().Write<Position>(), Walk,
                new() { ReadsInput = true });
            world.AddSystem("pick", w => Pick(w, trees), new() { Spaces = { trees }, ServerOnly = true });
            world.Subscribe<Fed>((w, human, _) => w.Write<Stomach>(human).Meals++);

            // Only a client of a server heeds these.
            world.Replicate<Human>(PredictMode.Own);
            world.Replicate<Position>(PredictMode.Own);
        }

        private static void Plant(World world, ReadOnlySpan<byte> setup)
        {
            var rng = new Rng(BinaryPrimitives.TryReadUInt64LittleEndian(setup, out ulong seed) ? seed : 0);
            for (int i = 0; i < Trees; i++)
            {
                Id tree = world.AddChild(world.Scene, new Tree { Fruit = (Fruit)(1 + rng.Below(3)), Ripe = true });
                var at = new Vec2(rng.Between(-HalfSide, HalfSide), rng.Between(-HalfSide, HalfSide));
                world.AddComponent(tree, new Position { At = at });
            }
        }

        private static void Arrive(World world, int seat)
        {
            if (!world.FindChild<Human>(world.Scene, (ulong)seat).IsNull)
            {
                return;
            }
            Id human = world.Create<Human>(new NodeOptions { Key = (ulong)seat, Owner = seat });
            Id head = world.AddComponent<Head>(human);
            world.AddChild<Eye>(head);
            world.AddChild<Eye>(head);
            world.AddComponent<Bag>(human);
            world.AddComponent<Stomach>(human);
            world.AddComponent(human, new Position { At = new Vec2(3, 0).Rotated(seat) });
        }

        private static void Walk(World world, Entity human)
        {
            Pad pad = world.Input<Pad>(world.OwnerOf(human.Id));
            ref Vec2 at = ref human.Write<Position>().At;
            at += new Vec2(pad.X, pad.Y).Normalized * (Fix.One / 12);
            at = new Vec2(Fix.Clamp(at.X, -HalfSide, HalfSide), Fix.Clamp(at.Y, -HalfSide, HalfSide));
        }

        private static void Pick(World world, Space trees)
        {
            Span<Hit> near = stackalloc Hit[8];
            foreach (Id human in world.Children<Human>(world.Scene))
            {
                foreach (Hit hit in near[..world.FindInRadius(trees, world.Read<Position>(human).At, 1, near)])
                {
                    Tree tree = world.Read<Tree>(hit.Parent);
                    if (tree.Ripe)
                    {
                        world.Write<Tree>(hit.Parent).Ripe = false;
                        world.StartTimer<Ripen>(hit.Parent, after: TicksToRipen);
                        world.Emit(new Picked { Fruit = tree.Fruit }, cause: hit.Parent);
                        Store(world, world.Component<Bag>(human), tree.Fruit);
                    }
                }
            }
        }

        private static void Store(World world, Id bag, Fruit fruit)
        {
            Id item = world.FindChild<Item>(bag, (ulong)fruit);
            if (item.IsNull)
            {
                item = world.Create(new NodeOptions { Parent = bag, Key = (ulong)fruit },
                    new Item { Name = Names[(int)fruit] });
            }
            world.Write<Item>(item).Count++;
        }

        // A command can hold anything, so a fruit that is not in the bag is no error.
        private static void EatFromBag(World world, int seat, Eat eat)
        {
            Id human = world.FindChild<Human>(world.Scene, (ulong)seat);
            Id item = world.FindChild<Item>(world.Component<Bag>(human), (uint)eat.Fruit);
            if (item.IsNull)
            {
                return;
            }
            if (--world.Write<Item>(item).Count == 0)
            {
                world.Remove(item);
            }
            world.Publish<Fed>(human);
        }

        private static Pad PlayBot(World world, BotTurn turn)
        {
            if (world.Now % 50 == 0)
            {
                turn.Submit(new Eat { Fruit = (Fruit)(1 + world.Now / 50 % 3) });
            }
            return Wander(turn.Seed, turn.Seat, world.Now);
        }
    }
}
