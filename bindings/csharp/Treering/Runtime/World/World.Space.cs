using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// The options of a spatial index. Its members are points, unless they get a radius or a half size.
    /// </summary>
    public sealed class SpaceOptions
    {
        /// <summary>Takes only the nodes whose parent is of this type.</summary>
        public Type? On { get; set; }

        /// <summary>The path of a Fix field that has each member's radius.</summary>
        public string? RadiusField { get; set; }

        /// <summary>The path of a field, of the same kind as the position, that makes each member a box.</summary>
        public string? HalfSizeField { get; set; }

        /// <summary>One radius for all members.</summary>
        public Fix Radius { get; set; }

        /// <summary>One box for all members. Z stays 0 in two dimensions.</summary>
        public Vec3 HalfSize { get; set; }

        /// <summary>The path of a byte, ushort or uint field with a bit for each layer.</summary>
        public string? LayersField { get; set; }

        /// <summary>A hint for speed, which never changes a result.</summary>
        public Fix CellSize { get; set; }
    }

    /// <summary>One member that a spatial query found.</summary>
    public readonly struct Hit
    {
        private readonly tr_hit hit;

        internal Hit(in tr_hit hit) => this.hit = hit;

        public Id Node => hit.node;

        /// <summary>The entity, if the node is a component.</summary>
        public Id Parent => hit.parent;

        public Vec2 At => hit.at_union.at;
        public Vec3 At3 => hit.at_union.at3;

        /// <summary>To the member's shape. It is 0 from inside that, and in box and radius queries.</summary>
        public Fix Distance => hit.distance;
    }

    // Each query fills the span as far as it goes, and returns how many hits it wrote. In a system it answers as of the
    // system's start, and between steps as of now.
    public sealed unsafe partial class World
    {
        /// <summary>Adds a spatial index over the Vec2 or Vec3 field of a type that has the given path.</summary>
        public Space AddSpace<T>(string name, string position, SpaceOptions? options = null) where T : struct
        {
            options ??= new SpaceOptions();
            var desc = new tr_space_desc
            {
                name = Definitions.Text(name),
                type = TypeOf<T>(),
                on = options.On == null ? default : registry.Find(options.On),
                position = Definitions.Text(position),
                radius_field = Definitions.OptionalText(options.RadiusField),
                half_size_field = Definitions.OptionalText(options.HalfSizeField),
                radius = options.Radius,
                half_size = options.HalfSize,
                layers_field = Definitions.OptionalText(options.LayersField),
                cell_size = options.CellSize,
            };
            Space space = tr_add_space(Pointer, &desc);
            return space.Number != 0 ? space : throw Failure();
        }

        /// <summary>Finds the members that touch a box, in order of id. Returns how many hits it wrote.</summary>
        public int FindInBox(Space space, Vec2 low, Vec2 high, Span<Hit> hits, uint layers = TR_ALL_LAYERS)
        {
            fixed (void* first = hits)
            {
                return Counted(tr_space_box2(Ask(), space, low, high, layers, (tr_hit*)first, (uint)hits.Length));
            }
        }

        /// <inheritdoc cref="FindInBox(Space, Vec2, Vec2, Span{Hit}, uint)"/>
        public int FindInBox(Space space, Vec3 low, Vec3 high, Span<Hit> hits, uint layers = TR_ALL_LAYERS)
        {
            fixed (void* first = hits)
            {
                return Counted(tr_space_box3(Ask(), space, low, high, layers, (tr_hit*)first, (uint)hits.Length));
            }
        }

        /// <summary>Finds the members within a radius, in order of id. Returns how many hits it wrote.</summary>
        public int FindInRadius(Space space, Vec2 centre, Fix radius, Span<Hit> hits, uint layers = TR_ALL_LAYERS)
        {
            fixed (void* first = hits)
            {
                return Counted(
                    tr_space_radius2(Ask(), space, centre, radius.Raw, layers, (tr_hit*)first, (uint)hits.Length));
            }
        }

        /// <inheritdoc cref="FindInRadius(Space, Vec2, Fix, Span{Hit}, uint)"/>
        public int FindInRadius(Space space, Vec3 centre, Fix radius, Span<Hit> hits, uint layers = TR_ALL_LAYERS)
        {
            fixed (void* first = hits)
            {
                return Counted(
                    tr_space_radius3(Ask(), space, centre, radius.Raw, layers, (tr_hit*)first, (uint)hits.Length));
            }
        }

        /// <summary>Finds the nearest members within reach, nearest first. Returns how many hits it wrote.</summary>
        public int FindNearest(Space space, Vec2 centre, Fix reach, Span<Hit> hits, uint layers = TR_ALL_LAYERS)
        {
            fixed (void* first = hits)
            {
                return Counted(
                    tr_space_nearest2(Ask(), space, centre, reach.Raw, layers, (tr_hit*)first, (uint)hits.Length));
            }
        }

        /// <inheritdoc cref="FindNearest(Space, Vec2, Fix, Span{Hit}, uint)"/>
        public int FindNearest(Space space, Vec3 centre, Fix reach, Span<Hit> hits, uint layers = TR_ALL_LAYERS)
        {
            fixed (void* first = hits)
            {
                return Counted(
                    tr_space_nearest3(Ask(), space, centre, reach.Raw, layers, (tr_hit*)first, (uint)hits.Length));
            }
        }

        /// <summary>
        /// Finds the members that a ray meets within reach, nearest first. Returns how many it wrote.
        /// </summary>
        public int FindAlongRay(
            Space space, Vec2 origin, Vec2 direction, Fix reach, Span<Hit> hits, uint layers = TR_ALL_LAYERS)
        {
            fixed (void* first = hits)
            {
                return Counted(tr_space_ray2(
                    Ask(), space, origin, direction, reach.Raw, layers, (tr_hit*)first, (uint)hits.Length));
            }
        }

        /// <inheritdoc cref="FindAlongRay(Space, Vec2, Vec2, Fix, Span{Hit}, uint)"/>
        public int FindAlongRay(
            Space space, Vec3 origin, Vec3 direction, Fix reach, Span<Hit> hits, uint layers = TR_ALL_LAYERS)
        {
            fixed (void* first = hits)
            {
                return Counted(tr_space_ray3(
                    Ask(), space, origin, direction, reach.Raw, layers, (tr_hit*)first, (uint)hits.Length));
            }
        }
    }
}
