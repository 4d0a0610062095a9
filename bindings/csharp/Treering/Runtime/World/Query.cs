using System;
using System.Runtime.CompilerServices;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// Up to eight types, and how each is used: <c>new Query().Write&lt;Position&gt;().Read&lt;Velocity&gt;()</c>. One
    /// term matches every node of its type, and several match components of one parent. A query belongs to no world.
    /// </summary>
    public unsafe struct Query
    {
        private fixed int slots[TR_MAX_TERMS];
        private fixed byte modes[TR_MAX_TERMS];
        private int count;
        private bool entities;

        public readonly Query Read<T>() where T : struct => With<T>(TermMode.Read);
        public readonly Query Write<T>() where T : struct => With<T>(TermMode.Write);
        public readonly Query ReadOptional<T>() where T : struct => With<T>(TermMode.OptionalRead);
        public readonly Query WriteOptional<T>() where T : struct => With<T>(TermMode.OptionalWrite);
        public readonly Query Without<T>() where T : struct => With<T>(TermMode.Without);

        /// <summary>Matches as an entity system does, so a term can be the type of the components' parent.</summary>
        public readonly Query OfEntities()
        {
            Query query = this;
            query.entities = true;
            return query;
        }

        internal readonly bool Writes
        {
            get
            {
                bool writes = false;
                for (int i = 0; i < count; i++)
                {
                    writes |= IsWritten(i);
                }
                return writes;
            }
        }

        internal readonly tr_query_desc Describe(Registry registry)
        {
            tr_query_desc desc = default;
            desc.entities_union.entities = Narrow.Flag(entities);
            for (int i = 0; i < count; i++)
            {
                TypeHandle type = registry.Find(slots[i]);
                ((tr_term*)&desc.terms)[i] = type.Number != 0
                    ? new tr_term { type = type, mode = (TermMode)modes[i] }
                    : throw Registry.NotRegistered(Slots.TypeIn(slots[i]));
            }
            return desc;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal readonly int IndexOf<T>(bool toWrite) where T : struct
        {
            int slot = Layout<T>.Slot;
            for (int i = 0; i < count; i++)
            {
                if (slots[i] == slot && (!toWrite || IsWritten(i)))
                {
                    return i;
                }
            }
            throw NoTerm(typeof(T), toWrite);
        }

        private static InvalidOperationException NoTerm(Type type, bool toWrite) =>
            new($"the query has no term that {(toWrite ? "writes" : "reads")} {type.Name}");

        private readonly bool IsWritten(int term) => (TermMode)modes[term] is TermMode.Write or TermMode.OptionalWrite;

        private readonly Query With<T>(TermMode mode) where T : struct
        {
            if (count == TR_MAX_TERMS)
            {
                throw new TreeringException(Status.Limit, $"a query has at most {TR_MAX_TERMS} terms");
            }
            Query query = this;
            query.slots[count] = Layout<T>.Slot;
            query.modes[count] = (byte)mode;
            query.count++;
            return query;
        }
    }

    /// <summary>A run of consecutive matches of a query. Index i of every span belongs to the same match.</summary>
    public readonly unsafe ref struct Rows
    {
        private readonly World world;
        private readonly Query query;
        private readonly uint version;
        private readonly Id* ids, parents;
        private readonly IntPtr_array8 values;

        // The engine keeps the scene's id in the cursor, which is not where a span could point to.
        private readonly bool underScene;

        internal Rows(World world, in Query query, tr_span* span)
        {
            this.world = world;
            this.query = query;
            version = world.Version;
            ids = span->ids;
            parents = span->parents;
            underScene = parents == &span->cursor.parent;
            values = span->read;
            Count = (int)span->count;
        }

        public int Count { get; }

        /// <summary>The nodes of the first term, or in a query of entities the entities.</summary>
        public ReadOnlySpan<Id> Ids => View<Id>(ids);

        /// <summary>The parents of those nodes. It is empty in a query of entities.</summary>
        public ReadOnlySpan<Id> Parents => underScene ? world.SceneAsSpan : View<Id>(parents);

        /// <summary>Returns a term's values. The span is empty for an optional term that these matches lack.</summary>
        public ReadOnlySpan<T> Read<T>() where T : struct => Term<T>(false);

        /// <summary>Returns the values of a term that writes.</summary>
        public Span<T> Write<T>() where T : struct => Term<T>(true);

        private Span<T> Term<T>(bool toWrite) where T : struct
        {
            IntPtr_array8 columns = values;
            return View<T>(((void**)&columns)[query.IndexOf<T>(toWrite)]);
        }

        private Span<T> View<T>(void* column) where T : struct
        {
            world.RequireCurrent(version);
            return column == null ? default : world.View<T>(column, Count);
        }
    }

    /// <summary>A query that has begun, for <c>foreach</c>.</summary>
    public unsafe ref struct QueryCursor
    {
        private readonly World world;
        private readonly Query query;
        private readonly uint version;
        private tr_span span;

        internal QueryCursor(World world, in Query query, in tr_span span)
        {
            this.world = world;
            this.query = query;
            this.span = span;
            version = world.Version;
            Current = default;
        }

        public Rows Current { get; private set; }

        public readonly QueryCursor GetEnumerator() => this;

        public bool MoveNext()
        {
            world.RequireCurrent(version);
            fixed (tr_span* cursor = &span)
            {
                if (cursor->cursor.next == cursor->cursor.end)
                {
                    return false;
                }
                if (tr_next(cursor) == 0)
                {
                    world.ThrowIfRefused();
                    return false;
                }
                Current = new Rows(world, query, cursor);
                return true;
            }
        }
    }

    public sealed unsafe partial class World
    {
        private Id[]? sceneAsArray;

        internal ReadOnlySpan<Id> SceneAsSpan =>
            sceneAsArray?[0] == Scene ? sceneAsArray : sceneAsArray = new[] { Scene };

        /// <summary>
        /// Begins a query, which yields <see cref="Rows"/>. Outside a system, hook or subscriber it can only read, its
        /// spans are copies, and it throws if the tree or the clock changes under it.
        /// </summary>
        public QueryCursor Query(in Query query)
        {
            tr_world* world = Ask();
            if (!valuesStay && query.Writes)
            {
                RequireValuesStay("a query that reads, and Set");
            }
            tr_query_desc desc = query.Describe(registry);
            tr_span span = tr_query(world, &desc);
            if (span.cursor.world == null)
            {
                ThrowIfRefused();
            }
            return new QueryCursor(this, query, span);
        }

        /// <summary>Begins a query that reads every node of one type.</summary>
        public QueryCursor Query<T>() where T : struct => Query(new Query().Read<T>());

        internal void RequireCurrent(uint version)
        {
            _ = Pointer;
            if (!valuesStay && version != Version)
            {
                throw new TreeringException(Status.StaleQuery, "a query was used after the tree or the clock changed");
            }
        }
    }
}
