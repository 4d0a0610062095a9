using System.Collections.Generic;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Sets how one field of a type is sent, corrected and interpolated.</summary>
    public sealed class FieldRule
    {
        /// <param name="field">A path such as "Ammo" or "Legs[1].At".</param>
        public FieldRule(string field) => Field = field;

        public string Field { get; }

        /// <summary>Other clients see zero, or what their own prediction has written.</summary>
        public Audience Audience { get; set; }

        /// <summary>A predicted number within this distance of the server's is not corrected.</summary>
        public Fix Tolerance { get; set; }

        /// <summary>If the field changes by more, the value is not interpolated.</summary>
        public Fix Jump { get; set; }

        /// <summary>The period of a number that wraps, such as 2 * Fix.Pi for an angle.</summary>
        public Fix Wrap { get; set; }

        /// <summary>A client that mirrors the node gets the field rounded to a multiple of this.</summary>
        public Fix Quantum { get; set; }
    }

    /// <summary>Says what a server sends of a type, and what a client predicts.</summary>
    public sealed class ReplicationOptions
    {
        public PredictMode Predict { get; set; }

        /// <summary>Other clients see neither the node nor its subtree.</summary>
        public Audience Audience { get; set; }

        /// <summary>A client skips the type's Awake hook.</summary>
        public bool ServerOnlyAwake { get; set; }

        /// <summary>A client skips the type's Destroy hook.</summary>
        public bool ServerOnlyDestroy { get; set; }

        public List<FieldRule> Fields { get; } = new();
    }

    public sealed unsafe partial class World
    {
        /// <summary>Says which nodes of a type a client predicts. By default it mirrors them all.</summary>
        public void Replicate<T>(PredictMode predict) where T : struct =>
            Replicate<T>(new ReplicationOptions { Predict = predict });

        /// <summary>Declares how a type is replicated, in place of any earlier declaration for it.</summary>
        public void Replicate<T>(ReplicationOptions options) where T : struct
        {
            if (options.Fields.Count > TR_MAX_FIELD_RULES)
            {
                throw new TreeringException(Status.Limit, $"a type has at most {TR_MAX_FIELD_RULES} field rules");
            }
            var desc = new tr_replication_desc
            {
                type = TypeOf<T>(),
                predict = options.Predict,
                audience = options.Audience,
                server_only_awake = Narrow.Flag(options.ServerOnlyAwake),
                server_only_destroy = Narrow.Flag(options.ServerOnlyDestroy),
            };
            var next = (tr_field_rule*)&desc.fields;
            foreach (FieldRule rule in options.Fields)
            {
                *next++ = new tr_field_rule
                {
                    field = Definitions.Text(rule.Field),
                    audience = rule.Audience,
                    tolerance = rule.Tolerance,
                    jump = rule.Jump,
                    wrap = rule.Wrap,
                    quantum = rule.Quantum,
                };
            }
            Check(tr_replicate(Pointer, &desc));
        }

        /// <summary>
        /// Has a server show each seat the members of a spatial index that are within a radius of the seat's own nodes
        /// of the type <typeparamref name="TEye"/>. A member leaves the view only a margin further off.
        /// </summary>
        public void ViewByDistance<TEye>(Space space, Fix radius, Fix margin = default) where TEye : struct
        {
            var desc =
                new tr_distance_view_desc { space = space, eye = TypeOf<TEye>(), radius = radius, margin = margin };
            Check(tr_view_by_distance(Pointer, &desc));
        }
    }
}
