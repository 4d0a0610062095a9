using System;
using System.Collections.Generic;
using System.Linq;
using Humans;
using Treering;
using static Tests.Expect;

namespace Tests
{
    internal static class SpaceTests
    {
        public static void SpatialQueriesAgreeWithASearchOfEveryNode()
        {
            using World world = World.Create();
            world.Register<Position>();
            Space space = world.AddSpace<Position>("all", nameof(Position.At));
            var rng = new Rng(4);
            Vec2 Somewhere() => new(rng.Between(-20, 20), rng.Between(-20, 20));
            Dictionary<Id, Vec2> places = Enumerable.Range(0, 300).Select(_ => Somewhere())
                .ToDictionary(at => world.AddChild(world.Scene, new Position { At = at }));
            var hits = new Hit[300];
            for (int i = 0; i < 100; i++)
            {
                Vec2 centre = Somewhere(), corner = centre + new Vec2(5, 3);
                Id[] byDistance = places.Keys.OrderBy(id => (places[id] - centre).Length).ToArray();
                HashSet<Id> Found(int count) => hits.Take(count).Select(hit => hit.Node).ToHashSet();
                That(Found(world.FindInRadius(space, centre, 4, hits)).SetEquals(
                    byDistance.Where(id => (places[id] - centre).Length <= 4)));
                That(Found(world.FindInBox(space, centre, corner, hits)).SetEquals(byDistance.Where(id =>
                    places[id].X >= centre.X && places[id].X <= corner.X && places[id].Y >= centre.Y &&
                        places[id].Y <= corner.Y)));
                Equal(3, world.FindNearest(space, centre, 100, hits.AsSpan(0, 3)));
                Equal((byDistance[2], places[byDistance[2]]), (hits[2].Node, hits[2].At));
            }
            Fails(Status.Invalid, () => world.FindInRadius(space, default(Vec2), -1, hits));
            Equal(0, world.FindInRadius(space, new Vec2(99, 99), 1, hits));
        }

        public static void ARayFindsASphere()
        {
            using World world = World.Create();
            world.Register<Ball>();
            Space space = world.AddSpace<Ball>("balls", nameof(Ball.At), new() { Radius = 1 });
            Id ball = world.AddChild(world.Scene, new Ball { At = new Vec3(0, 0, 5) });
            Span<Hit> hits = stackalloc Hit[2];
            Equal(1, world.FindAlongRay(space, default, new Vec3(0, 0, 1), 10, hits));
            Equal((ball, (Fix)4, new Vec3(0, 0, 5)), (hits[0].Node, hits[0].Distance, hits[0].At3));
        }

        public static void ACharacterFallsThroughASensorOntoTiles()
        {
            var log = new List<string>();
            using World world = World.Create();
            world.Register<Unit>();
            Space solids = world.AddCollision();
            world.RegisterMover();
            Shape box = world.AddBox(new Vec2((Fix)0.5, (Fix)0.5));
            world.SetTileMap(solids, new byte[] { 1, 1, 1, 1 }, columns: 4);
            world.AddEntitySystem("fall", new Query().Write<Mover>().Write<Collider>(), (w, unit) =>
            {
                unit.Write<Mover>().Velocity.Y = (Fix)(-0.25);
                w.MoveCharacter(solids, unit.Id, ref unit.Write<Collider>(), ref unit.Write<Mover>(),
                    new MoveOptions { Up = new Vec2(0, 1) });
            }, new() { Spaces = { solids } });
            world.AddSensors(solids, (_, touch) => log.Add($"in {touch.VisitorParent}"),
                (_, touch) => log.Add($"out {touch.VisitorParent}"));
            world.AddChild(world.Scene,
                new Collider { At = new Vec2(2, 5), Shape = world.AddCircle((Fix)0.5), Senses = 1 });
            Id hero = world.AddChild<Unit>(world.Scene);
            world.AddComponent(hero, new Collider { At = new Vec2(2, 8), Shape = box });
            world.AddComponent<Mover>(hero);
            while (world.Now < 40)
            {
                world.Step();
            }
            Equal($"in {hero}, out {hero}", string.Join(", ", log));
            That(world.Read<Mover>(hero).OnGround && Fix.Abs(world.Read<Collider>(hero).At.Y - (Fix)1.5) < (Fix)0.01);

            Span<Contact> contacts = stackalloc Contact[1];
            Equal(1, world.CastRay(solids, new Vec2((Fix)3.5, 3), new Vec2(0, -5), contacts));
            Equal((3u, (Fix)2, new Vec2(0, 1)), (contacts[0].Column, contacts[0].Distance, contacts[0].Normal));
            var probe = new Collider { At = new Vec2(2, 2), Radius = (Fix)0.25 };
            That(world.Overlap(solids, probe, contacts) == 1 && contacts[0].Parent == hero);
            Equal(0, world.Overlap(solids, probe, contacts, new Filter { Ignore = hero }));
            That(world.Overlap(probe, world.Read<Collider>(hero), out Contact contact) && contact.Depth > 0);
            Equal(1, world.CastShape(solids, probe, new Vec2(0, -3), contacts, new Filter { Ignore = hero }));
        }

        private struct Ball
        {
            public Vec3 At;
        }
    }
}
