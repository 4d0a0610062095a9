using System;
using System.Collections.Generic;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// Declares what a system uses, which lets a rollback skip it. A system that declares nothing may touch
    /// everything. Once it declares anything, any other access fails the step.
    /// </summary>
    public sealed class SystemOptions
    {
        public List<Type> Reads { get; } = new();

        /// <summary>Writing implies reading. To create, move or remove a node is to write its type.</summary>
        public List<Type> Writes { get; } = new();

        public bool ReadsInput { get; set; }

        /// <summary>The spatial indexes that the system queries. Every system must list its own.</summary>
        public List<Space> Spaces { get; } = new();

        public Phase Phase { get; set; }

        /// <summary>A client of a server skips the system.</summary>
        public bool ServerOnly { get; set; }
    }

    // A tick runs joins, commands, leaves, messages, timers, Start, Update, LateUpdate and watchers.
    public sealed unsafe partial class World
    {
        /// <summary>
        /// Adds a system that runs once in each tick. The ids of what it creates derive from its name.
        /// </summary>
        public SystemHandle AddSystem(string name, Action<World> run, SystemOptions? options = null) =>
            Add(name, options, new tr_system_desc { run = Callback.Run }, (World world, in Arguments _) => run(world));

        /// <summary>
        /// Adds an entity system, which a rollback calls again only for the entities that it reached.
        /// </summary>
        public SystemHandle AddEntitySystem(string name, in Query query, EntityAction each,
            SystemOptions? options = null)
        {
            var desc = new tr_system_desc { user = Keep(new EntitySystem(this, query, each)) };
            desc.each_union.each = EntitySystem.Each;
            desc.query_union.query = Definitions.Copy(query.Describe(registry));
            return Add(name, options, desc);
        }

        /// <summary>Adds a system that is called for each node of a type, in each tick.</summary>
        public SystemHandle OnUpdate<T>(string name, NodeAction<T> update, SystemOptions? options = null)
            where T : struct =>
            Add(name, options, new tr_system_desc { type = TypeOf<T>(), update = Callback.Node }, ForNode(update));

        /// <summary>Adds a system that is called once for each node of a type, before its first update.</summary>
        public SystemHandle OnStart<T>(string name, NodeAction<T> start, SystemOptions? options = null)
            where T : struct =>
            Add(name, options, new tr_system_desc { type = TypeOf<T>(), start = Callback.Node }, ForNode(start));

        /// <summary>
        /// Adds a watcher, which gets the values before and after for each node that a step has changed. With a
        /// <paramref name="field"/>, such as "At.x", only that part is compared.
        /// </summary>
        public SystemHandle Watch<T>(
            string name, Action<World, Id, T, T> watch, SystemOptions? options = null, string? field = null)
            where T : struct =>
            Add(name, options,
                new() { type = TypeOf<T>(), watch = Callback.Watch, field = Definitions.OptionalText(field) },
                (World world, in Arguments call) =>
                    watch(world, call.Node, Layout<T>.At(call.Other), Layout<T>.At(call.Value)));

        /// <summary>Adds the system that gets the node, the timer and the payload of each timer that is due.</summary>
        public SystemHandle OnTimer<T>(string name, Action<World, Id, Id, T> handle, SystemOptions? options = null)
            where T : struct =>
            Add(name, options, new tr_system_desc { type = TypeOf<T>(), on_timer = Callback.Timer },
                (World world, in Arguments call) =>
                    handle(world, call.Node, call.Timer, Layout<T>.AtOrDefault(call.Value)));

        /// <summary>Adds the system that gets the node and the payload of each message that arrives.</summary>
        public SystemHandle OnMessage<T>(string name, Action<World, Id, T> handle, SystemOptions? options = null)
            where T : struct =>
            Add(name, options, new tr_system_desc { type = TypeOf<T>(), on_message = Callback.Node },
                ForPayload(handle));

        /// <summary>Adds a system that gets the seat and the payload of each command. Check the payload.</summary>
        public SystemHandle OnCommand<T>(string name, Action<World, int, T> handle, SystemOptions? options = null)
            where T : struct =>
            Add(name, options, new tr_system_desc { type = TypeOf<T>(), on_command = Callback.Command },
                (World world, in Arguments call) => handle(world, call.Seat, Layout<T>.AtOrDefault(call.Value)));

        /// <summary>Adds a system that is called for each seat that joins.</summary>
        public SystemHandle OnJoin(string name, Action<World, int> handle, SystemOptions? options = null) =>
            Add(name, options, new tr_system_desc { on_join = Callback.Seat }, ForSeat(handle));

        /// <summary>Adds a system that is called for each seat that leaves.</summary>
        public SystemHandle OnLeave(string name, Action<World, int> handle, SystemOptions? options = null) =>
            Add(name, options, new tr_system_desc { on_leave = Callback.Seat }, ForSeat(handle));

        /// <summary>Returns how many of an entity system's calls the rollbacks have reused and re-run.</summary>
        public CallStats CallsOf(SystemHandle system) => tr_calls_of_system(Pointer, system);

        private static CallbackBody ForNode<T>(NodeAction<T> action) where T : struct =>
            (World world, in Arguments call) => action(world, call.Node, ref Layout<T>.At(call.Value));

        private static CallbackBody ForPayload<T>(Action<World, Id, T> action) where T : struct =>
            (World world, in Arguments call) => action(world, call.Node, Layout<T>.AtOrDefault(call.Value));

        private static CallbackBody ForSeat(Action<World, int> action) =>
            (World world, in Arguments call) => action(world, call.Seat);

        private SystemHandle Add(string name, SystemOptions? options, tr_system_desc desc, CallbackBody body)
        {
            desc.user = Bind(CallbackMode.System, body);
            return Add(name, options, desc);
        }

        private SystemHandle Add(string name, SystemOptions? options, tr_system_desc desc)
        {
            options ??= new SystemOptions();
            if (options.Spaces.Count > TR_MAX_SYSTEM_SPACES)
            {
                throw new TreeringException(
                    Status.Limit, $"system '{name}' lists more than {TR_MAX_SYSTEM_SPACES} spatial indexes");
            }
            desc.name = Definitions.Text(name);
            desc.phase = options.Phase;
            desc.reads_input = Narrow.Flag(options.ReadsInput);
            desc.server_only = Narrow.Flag(options.ServerOnly);
            List(options.Reads, &desc.reads);
            List(options.Writes, &desc.writes);
            options.Spaces.ToArray().CopyTo(new Span<Space>(&desc.spaces, TR_MAX_SYSTEM_SPACES));
            SystemHandle system = tr_add_system(Pointer, &desc);
            return system.Number != 0 ? system : throw Failure();
        }
    }
}
