using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Handles one node, and may change its value.</summary>
    public delegate void NodeAction<T>(World world, Id node, ref T value) where T : struct;

    /// <summary>The options of a type of node.</summary>
    public sealed class TypeOptions<T> where T : struct
    {
        /// <summary>Runs once a new node is in the tree.</summary>
        public NodeAction<T>? Awake { get; set; }

        /// <summary>Runs when a node is disposed, once its descendants are gone.</summary>
        public Action<World, Id, T>? Destroy { get; set; }

        /// <summary>Lets the type give back memory that no tick in the history needs.</summary>
        public bool Unpooled { get; set; }

        /// <summary>Rows to allocate up front, which never affects a result.</summary>
        public int Capacity { get; set; }
    }

    public sealed unsafe partial class World
    {
        /// <summary>
        /// Registers a struct as a type, with a field table that is derived from it. Do that before the first step,
        /// and in the same order on every machine.
        /// </summary>
        public TypeHandle Register<T>(Category category = Category.Simulated) where T : struct =>
            Register(new TypeOptions<T>(), category);

        /// <summary>Registers a struct as a simulated or local type with hooks.</summary>
        public TypeHandle Register<T>(TypeOptions<T> options, Category category = Category.Simulated) where T : struct
        {
            RequireNew<T>();
            FieldTable.RefuseReferences(typeof(T));
            var desc = new tr_type_desc
            {
                name = Definitions.Text(FieldTable.NameOf(typeof(T))),
                size = (uint)Layout<T>.Size,
                align = (uint)Layout<T>.Align,
                category = category,
                unpooled = Narrow.Flag(options.Unpooled),
                capacity = Narrow.Count(options.Capacity),
            };
            if (category is not (Category.Local or Category.Event))
            {
                Layout<T>.Describe(&desc.fields);
            }
            SetHooks(ref desc, options.Awake, options.Destroy);
            return Registered<T>(tr_register(Pointer, &desc));
        }

        /// <summary>Returns the handle of a registered struct.</summary>
        public TypeHandle TypeOf<T>() where T : struct
        {
            _ = Pointer;
            return registry.Find<T>();
        }

        /// <summary>Returns whether a node is of that type. A stale id works too.</summary>
        public bool Is<T>(Id node) where T : struct => node.Type.Number == TypeOf<T>().Number;

        /// <summary>Returns a type's name, or "" if it is not registered.</summary>
        public string NameOf(TypeHandle type) => Utf8.Read(tr_type_name(Pointer, type));

        private void SetHooks<T>(ref tr_type_desc desc, NodeAction<T>? awake, Action<World, Id, T>? destroy)
            where T : struct
        {
            desc.awake = awake == null ? default : Callback.Node;
            desc.destroy = destroy == null ? default : Callback.Destroy;
            // A local hook is presentation. It also runs while the world is freed, where there is nothing to fail.
            CallbackMode mode = desc.category == Category.Local ? CallbackMode.ValuesStay : CallbackMode.System;
            desc.user = awake == null && destroy == null ? null : Bind(mode, (World world, in Arguments call) =>
            {
                if (call.Number == 0)
                {
                    awake?.Invoke(world, call.Node, ref Layout<T>.At(call.Value));
                }
                else
                {
                    destroy?.Invoke(world, call.Node, Layout<T>.At(call.Value));
                }
            });
        }

        private void RequireNew<T>() where T : struct
        {
            _ = Pointer;
            registry.RequireNew<T>();
        }

        private TypeHandle Registered<T>(TypeHandle handle) where T : struct =>
            handle.Number != 0 ? registry.Add<T>(handle) : throw Failure();

        private void List(System.Collections.Generic.IReadOnlyList<Type> types, TypeHandle_array128* list)
        {
            if (types.Count > TR_MAX_TYPE_LIST)
            {
                throw new TreeringException(Status.Limit, $"a list has at most {TR_MAX_TYPE_LIST} types");
            }
            for (int i = 0; i < types.Count; i++)
            {
                ((TypeHandle*)list)[i] = registry.Find(types[i]);
            }
        }
    }
}
