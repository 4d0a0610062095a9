using System;
using System.Runtime.CompilerServices;
using Treering.Native;

namespace Treering
{
    /// <summary>
    /// The function of an entity system. It may run on any thread. It writes only its entity's terms, reads all else
    /// through <paramref name="world"/>, and keeps nothing between calls. It can also publish, emit, and remove its
    /// entity, which all wait until the system ends.
    /// </summary>
    public delegate void EntityAction(World world, Entity entity);

    /// <summary>A node with its own value and its components, during one call of an entity system.</summary>
    public readonly unsafe ref struct Entity
    {
        private readonly tr_entity* entity;
        private readonly EntitySystem system;

        internal Entity(tr_entity* entity, EntitySystem system)
        {
            this.entity = entity;
            this.system = system;
        }

        public Id Id => entity->id;

        /// <summary>Returns whether the entity has an optional term.</summary>
        public bool Has<T>() where T : struct => Term<T>(false) != null;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public ref readonly T Read<T>() where T : struct => ref Value<T>(false);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public ref T Write<T>() where T : struct => ref Value<T>(true);

        private static TreeringException Lacks(Id id, Type type) => new(Status.Absent, $"{id} has no {type.Name}");

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private void* Term<T>(bool toWrite) where T : struct =>
            ((void**)&entity->read)[system.Query.IndexOf<T>(toWrite)];

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private ref T Value<T>(bool toWrite) where T : struct
        {
            void* value = Term<T>(toWrite);
            return ref Layout<T>.At(value != null ? value : throw Lacks(Id, typeof(T)));
        }
    }

    /// <summary>
    /// Leads from the engine to an entity system's function, as <see cref="Callback"/> does for others.
    /// </summary>
    internal sealed unsafe class EntitySystem
    {
        public static readonly IntPtr Each = FunctionPointer.To<tr_entity_fn>(OnEach);

        public readonly Query Query;
        public readonly World World;
        public readonly EntityAction Action;

        public EntitySystem(World world, in Query query, EntityAction action) =>
            (World, Query, Action) = (world, query, action);

        [MonoPInvokeCallback(typeof(tr_entity_fn))]
        private static void OnEach(tr_world* world, tr_entity* entity, void* user) =>
            World.CallEntity(world, entity, NativeMemory.Target<EntitySystem>(user));
    }

    public sealed unsafe partial class World
    {
        // The engine gives each task of an entity system a world of its own, so each thread needs its own wrapper.
        [ThreadStatic]
        private static World? entityView;

        private bool isEntityView;

        internal static void CallEntity(tr_world* native, tr_entity* entity, EntitySystem system)
        {
            World? view = entityView;
            try
            {
                // The wrapper is in use if one world's entity system steps another world.
                if (view == null || view.pointer != null)
                {
                    view = entityView = new World(system.World.Calls, null) { isEntityView = true, valuesStay = true };
                }
                if (view.registry != system.World.registry || view.Calls != system.World.Calls)
                {
                    (view.registry, view.Calls) = (system.World.registry, system.World.Calls);
                }
                view.pointer = native;
                system.Action(view, new Entity(entity, system));
            }
            catch (Exception exception)
            {
                system.World.Calls.Fail(native, exception);
            }
            if (view != null && view.pointer == native)
            {
                view.pointer = null;
            }
        }
    }
}
