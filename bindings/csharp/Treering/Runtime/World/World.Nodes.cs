using System;
using System.Runtime.CompilerServices;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>Says where a new node goes, and how its id is derived. Every member is optional.</summary>
    public struct NodeOptions
    {
        /// <summary>As <see cref="Owner"/>, gives the node no owner even if its cause or parent has one.</summary>
        public const int Unowned = TR_UNOWNED;

        /// <summary>Default: the scene.</summary>
        public Id Parent;

        public Role Role;

        /// <summary>For a child: unique among the parent's children of this type. 0 is no key.</summary>
        public ulong Key;

        /// <summary>A seat. Default: the cause's owner, else the parent's.</summary>
        public int Owner;

        /// <summary>
        /// The node on whose account this one is created. Default: the one being handled, else the parent.
        /// </summary>
        public Id Cause;

        /// <summary>A spawn key, which keeps the id the same when a rollback moves the spawn to another tick.</summary>
        public ulong Stamp;
    }

    /// <summary>The children of one type, in the order they were attached.</summary>
    public struct Children
    {
        private readonly World world;
        private Id next;

        internal Children(World world, Id first) => (this.world, next, Current) = (world, first, default);

        public Id Current { get; private set; }

        public readonly Children GetEnumerator() => this;

        /// <summary>
        /// Looks one child ahead, so the loop may remove or move the current child, or remove others.
        /// </summary>
        public bool MoveNext()
        {
            if (!next.IsNull && !world.IsAlive(next))
            {
                next = world.IsAlive(Current)
                    ? world.NextSibling(Current)
                    : throw new InvalidOperationException("a loop removed both the current child and the next");
            }
            Current = next;
            next = next.IsNull ? next : world.NextSibling(next);
            return !Current.IsNull;
        }
    }

    public sealed unsafe partial class World
    {
        /// <summary>The root of the tree.</summary>
        public Id Scene => tr_scene(Pointer);

        /// <summary>Creates a node, and runs its Awake hook.</summary>
        public Id Create<T>(in NodeOptions options, T value = default) where T : struct
        {
            var desc = new tr_node_desc
            {
                type = TypeOf<T>(),
                owner = Narrow.Seat(options.Owner),
                role = options.Role,
                parent = options.Parent,
                key = options.Key,
                cause = options.Cause,
                stamp = options.Stamp,
            };
            fixed (byte* bytes = Layout<T>.Bytes(ref value))
            {
                desc.value = bytes;
                return Created(tr_create(Edit(), &desc));
            }
        }

        /// <summary>Creates the last child of a node.</summary>
        public Id AddChild<T>(Id parent, T value = default) where T : struct
        {
            TypeHandle type = TypeOf<T>();
            fixed (byte* bytes = Layout<T>.Bytes(ref value))
            {
                return Created(tr_add_child(Edit(), parent, type, bytes));
            }
        }

        /// <summary>Creates a component of a node, which can have one of each type.</summary>
        public Id AddComponent<T>(Id parent, T value = default) where T : struct
        {
            TypeHandle type = TypeOf<T>();
            fixed (byte* bytes = Layout<T>.Bytes(ref value))
            {
                return Created(tr_add_component(Edit(), parent, type, bytes));
            }
        }

        /// <summary>Creates a child of the scene on account of another node, as a bullet has its shooter.</summary>
        public Id Spawn<T>(Id cause, T value = default) where T : struct =>
            Create(new NodeOptions { Cause = cause }, value);

        /// <summary>Disposes of a node and its subtree. Returns false if the node was gone already.</summary>
        public bool Remove(Id node)
        {
            Status status = tr_dispose(Edit(), node);
            Require(status is Status.Ok or Status.Gone);
            return status == Status.Ok;
        }

        /// <summary>Gives a node another parent. It keeps its id, owner, role and key.</summary>
        public void Move(Id node, Id parent) => Check(tr_move(Edit(), node, parent));

        /// <summary>Gives a node another parent, role and key.</summary>
        public void Move(Id node, Id parent, Role role, ulong key = 0) =>
            Check(tr_move_as(Edit(), node, parent, role, key));

        /// <summary>Makes a seat the owner of a subtree. Seat 0 leaves it without an owner.</summary>
        public void SetOwner(Id node, int seat) => Check(tr_set_owner(Edit(), node, Narrow.Seat(seat)));

        /// <summary>
        /// Returns the node's own value if it is of that type, and otherwise its component's. Outside a system, hook or
        /// subscriber it refers to a copy, which lasts until the clock changes.
        /// </summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public ref readonly T Read<T>(Id node) where T : struct
        {
            void* value = Found(tr_read(Pointer, node, TypeOf<T>()));
            return ref valuesStay ? ref Layout<T>.At(value) : ref copies.Of<T>(value, 1)[0];
        }

        /// <summary>
        /// Copies what <see cref="Read"/> gives. Returns false if the node is gone or lacks the type.
        /// </summary>
        public bool TryRead<T>(Id node, out T value) where T : struct
        {
            void* found = tr_read(Pointer, node, TypeOf<T>());
            value = Layout<T>.AtOrDefault(found);
            return found != null;
        }

        /// <summary>Returns whether the node is alive, and is of that type or has a component of it.</summary>
        public bool Has<T>(Id node) where T : struct => tr_read(Pointer, node, TypeOf<T>()) != null;

        /// <summary>
        /// Returns the same value as <see cref="Read"/> for writing, once the old one is saved in the history. Only a
        /// system, hook or subscriber can call this. Elsewhere, use <see cref="Set"/>.
        /// </summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public ref T Write<T>(Id node) where T : struct
        {
            tr_world* world = Pointer;
            RequireValuesStay(nameof(Set));
            return ref Layout<T>.At(Found(tr_write(world, node, TypeOf<T>())));
        }

        /// <summary>Replaces the value that <see cref="Read"/> gives.</summary>
        public void Set<T>(Id node, T value) where T : struct
        {
            Layout<T>.At(Found(tr_write(Pointer, node, TypeOf<T>()))) = value;
            copies.ForgetColumns();
        }

        public bool IsAlive(Id node) => tr_alive(Pointer, node) != 0;

        /// <summary>Returns whether a local node's simulated ancestor has vanished, but may yet come back.</summary>
        public bool IsParked(Id node) => tr_is_parked(Pointer, node) != 0;

        /// <summary>Returns a node's parent, or null for the scene and for a node that is gone.</summary>
        public Id ParentOf(Id node) => tr_parent_of(Pointer, node);

        public Role RoleOf(Id node) => tr_role_of(Pointer, node);

        /// <summary>Returns a child's key, or 0 if it has none or is gone.</summary>
        public ulong KeyOf(Id node) => tr_key_of(Pointer, node);

        /// <summary>Returns the seat that owns a node, or 0 if there is none.</summary>
        public int OwnerOf(Id node) => tr_owner_of(Pointer, node);

        /// <summary>Returns the id of a node's component, or null if there is none.</summary>
        public Id Component<T>(Id parent) where T : struct => tr_component(Pointer, parent, TypeOf<T>());

        /// <summary>Returns the child that has this type and key, or null if there is none.</summary>
        public Id FindChild<T>(Id parent, ulong key) where T : struct =>
            tr_find_child(Pointer, parent, TypeOf<T>(), key);

        /// <summary>Returns the first child of a type, or null if there is none.</summary>
        public Id FirstChild<T>(Id parent) where T : struct => tr_first_child(Pointer, parent, TypeOf<T>());

        /// <summary>Returns the next child of the same parent and type, or null after the last.</summary>
        public Id NextSibling(Id child) => tr_next_sibling(Pointer, child);

        /// <summary>Returns a node's children of one type, for <c>foreach</c>.</summary>
        public Children Children<T>(Id parent) where T : struct => new(this, FirstChild<T>(parent));

        /// <summary>Lists as many children of all types as fit, and returns how many there are.</summary>
        public int ListChildren(Id parent, Span<Id> ids)
        {
            fixed (Id* first = ids)
            {
                return (int)tr_children(Pointer, parent, first, (nuint)ids.Length);
            }
        }

        /// <summary>Lists as many components as fit, and returns how many there are.</summary>
        public int ListComponents(Id parent, Span<Id> ids)
        {
            fixed (Id* first = ids)
            {
                return (int)tr_components(Pointer, parent, first, (nuint)ids.Length);
            }
        }

        /// <summary>Returns how many nodes of a type are alive.</summary>
        public int Count<T>() where T : struct => (int)tr_count(Pointer, TypeOf<T>());

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private void* Found(void* value) => value != null ? value : throw Failure();

        private Id Created(Id node)
        {
            Require(!node.IsNull);
            return node;
        }
    }
}
