using System;
using System.Linq;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    public sealed unsafe partial class World
    {
        public Shape AddCircle(Fix radius, Vec2 centre = default) => Added(tr_add_circle(Pointer, centre, radius.Raw));

        /// <summary>Adds a shape that has all within a radius of the line between two points.</summary>
        public Shape AddCapsule(Vec2 a, Vec2 b, Fix radius) => Added(tr_add_capsule(Pointer, a, b, radius.Raw));

        /// <summary>Adds a rectangle that is centred on its collider's position.</summary>
        public Shape AddBox(Vec2 halfSize) => Added(tr_add_box(Pointer, halfSize));

        /// <summary>Adds a convex polygon of up to eight points.</summary>
        public Shape AddPolygon(params Vec2[] points)
        {
            fixed (Vec2* first = points)
            {
                return Added(tr_add_polygon(Pointer, first, (uint)points.Length));
            }
        }

        /// <summary>Registers <see cref="Collider"/> as a type, and returns a spatial index over it.</summary>
        public Space AddCollision(Fix cellSize = default) => AddCollision<Collider>(cellSize);

        /// <summary>Adds a further set of colliders, as a struct of your own whose one field is a Collider.</summary>
        public Space AddCollision<T>(Fix cellSize = default) where T : struct
        {
            var desc = new tr_collision_desc { name = NameOfWrapper<T, Collider>(), cell_size = cellSize };
            Space space = tr_add_collision(Pointer, &desc);
            Registered<T>(space.Number != 0 ? tr_find_type(Pointer, desc.name) : default);
            return space;
        }

        /// <summary>Registers <see cref="Mover"/> as a type.</summary>
        public TypeHandle RegisterMover() =>
            Registered<Mover>(tr_register_mover(Pointer, NameOfWrapper<Mover, Mover>(), default));

        /// <summary>
        /// Gives a set of colliders a tile map. The cells go row by row from the lowest, where 0 is empty and n is
        /// <c>kinds[n - 1]</c>. By default there is one kind, which fills its cell, and a cell's side is 1.
        /// </summary>
        public void SetTileMap(
            Space space, ReadOnlySpan<byte> cells, int columns, ReadOnlySpan<Tile> kinds = default,
            Vec2 origin = default, Fix size = default)
        {
            if (columns <= 0 || cells.Length % columns != 0)
            {
                throw new ArgumentException($"{cells.Length} cells do not make rows of {columns}", nameof(columns));
            }
            fixed (byte* firstCell = cells)
            fixed (Tile* firstKind = kinds)
            {
                var desc = new tr_tile_map_desc
                {
                    cells = firstCell,
                    columns = (uint)columns,
                    rows = (uint)(cells.Length / columns),
                    kinds = firstKind,
                    kind_count = (uint)kinds.Length,
                    origin = origin,
                    size = size,
                };
                Check(tr_set_tile_map(Pointer, space, &desc));
            }
        }

        /// <summary>
        /// Registers <see cref="Touch"/> as a type, and adds the systems that report what enters and leaves the
        /// colliders that have Senses. Call this after adding the systems that move colliders.
        /// </summary>
        public TypeHandle AddSensors(
            Space space, Action<World, Touch>? onEnter, Action<World, Touch>? onLeave, SystemOptions? options = null) =>
            AddSensors<Touch>(space, onEnter, onLeave, options);

        /// <summary>Adds the sensors of a further set, whose touches are a struct whose one field is a Touch.</summary>
        public TypeHandle AddSensors<T>(
            Space space, Action<World, Touch>? onEnter, Action<World, Touch>? onLeave, SystemOptions? options = null)
            where T : struct
        {
            options ??= new SystemOptions();
            if (options.ReadsInput || options.Spaces.Count > 0)
            {
                throw new ArgumentException("sensors cannot declare input or spatial indexes", nameof(options));
            }
            var desc = new tr_sensor_desc
            {
                name = NameOfWrapper<T, Touch>(),
                space = space,
                on_enter = onEnter == null ? default : Callback.Report,
                on_leave = onLeave == null ? default : Callback.Leave,
                user = Bind(CallbackMode.System, (World world, in Arguments call) =>
                    (call.Number == 0 ? onEnter : onLeave)?.Invoke(world, *(Touch*)call.Value)),
                phase = options.Phase,
                server_only = Narrow.Flag(options.ServerOnly),
            };
            List(options.Reads, &desc.reads);
            List(options.Writes, &desc.writes);
            return Registered<T>(tr_add_sensors(Pointer, &desc));
        }

        /// <summary>Finds what a shape overlaps or touches. Returns how many contacts it wrote.</summary>
        public int Overlap(Space space, Collider shape, Span<Contact> contacts, Filter filter = default)
        {
            fixed (Contact* first = contacts)
            {
                return Counted(tr_overlap(Ask(), space, &shape, &filter, first, (uint)contacts.Length));
            }
        }

        /// <summary>Returns whether two shapes overlap or touch, whatever their layers.</summary>
        public bool Overlap(Collider shape, Collider other, out Contact contact)
        {
            contact = default;
            fixed (Contact* found = &contact)
            {
                return Counted(tr_overlap_pair(Ask(), &shape, &other, found)) != 0;
            }
        }

        /// <summary>Finds what a shape meets as it moves, nearest first. Returns how many contacts it wrote.</summary>
        public int CastShape(Space space, Collider shape, Vec2 by, Span<Contact> contacts, Filter filter = default)
        {
            fixed (Contact* first = contacts)
            {
                return Counted(tr_cast_shape(Ask(), space, &shape, by, &filter, first, (uint)contacts.Length));
            }
        }

        /// <summary>Casts a point, as <see cref="CastShape"/> casts a shape.</summary>
        public int CastRay(Space space, Vec2 from, Vec2 by, Span<Contact> contacts, Filter filter = default)
        {
            fixed (Contact* first = contacts)
            {
                return Counted(tr_cast_ray(Ask(), space, from, by, &filter, first, (uint)contacts.Length));
            }
        }

        /// <summary>
        /// Moves a character for one tick, and slides it along what it meets. It does not collide with
        /// <paramref name="self"/>. It writes only the two structs, so they can be the terms of an entity system.
        /// </summary>
        public void MoveCharacter(Space space, Id self, ref Collider collider, ref Mover mover,
            MoveOptions options = default)
        {
            fixed (Collider* moved = &collider)
            fixed (Mover* state = &mover)
            {
                Check(tr_move_character(Pointer, space, self, moved, state, &options));
            }
        }

        private Shape Added(Shape shape) => shape.Number != 0 ? shape : throw Failure();

        /// <summary>Checks that T can stand for a type whose struct the engine defines, and returns its name.</summary>
        private byte* NameOfWrapper<T, TValue>() where T : struct where TValue : struct
        {
            RequireNew<T>();
            bool wraps = FieldTable.FieldsOf(typeof(T)).Select(field => field.FieldType)
                .SequenceEqual(new[] { typeof(TValue) });
            return (wraps || typeof(T) == typeof(TValue)) && Layout<T>.Size == Layout<TValue>.Size
                ? Definitions.Text(FieldTable.NameOf(typeof(T)))
                : throw new TreeringException(
                    Status.Layout, $"{typeof(T).Name} must consist of one field, a {typeof(TValue).Name}");
        }
    }
}
