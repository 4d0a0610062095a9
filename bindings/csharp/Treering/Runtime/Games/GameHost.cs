using System;
using System.Collections.Generic;
using Treering.Native;

namespace Treering
{
    /// <summary>
    /// Presents a game to one object of the engine, such as a peer, and keeps a wrapper for each world that the object
    /// defines. Dispose of it after that object.
    /// </summary>
    internal sealed unsafe class GameHost : NativeObject
    {
        private static readonly IntPtr DefineFunction = FunctionPointer.To<tr_game_define_fn>(OnDefine);
        private static readonly IntPtr StartFunction = FunctionPointer.To<tr_game_start_fn>(OnStart);
        private static readonly IntPtr BotFunction = FunctionPointer.To<tr_game_bot_fn>(OnBot);
        private static readonly IntPtr ViewFunction = FunctionPointer.To<tr_view_fn>(OnView);
        private static readonly IntPtr SetupFunction = FunctionPointer.To<tr_game_make_setup_fn>(OnMakeSetup);

        // By address. With IntPtr as the key, each lookup allocates under Mono's ahead-of-time compiler.
        private readonly Dictionary<long, World> worlds = new();
        private readonly Game game;
        private readonly CallbackBody define;
        private readonly CallbackBody? start, bot, view;

        /// <summary>The owner closes this host once its native object is freed.</summary>
        public GameHost(Game game, NativeObject owner) : base(owner.Calls)
        {
            this.game = game;
            define = (World world, in Arguments _) => game.Define(world);
            start = game.Start is not { } build ? null : (World world, in Arguments call) =>
                build(world, new ReadOnlySpan<byte>(call.Value, (int)call.Number));
            view = game.View is not { } pick ? null : (World world, in Arguments call) =>
                pick(world, new SeatView((tr_view*)call.Value, call.Seat));
            bot = game.BotBody;
            owner.Adopt(this);
            Description = Memory.Copy(new tr_game
            {
                name = Memory.Text(game.Name),
                version = Narrow.Count(game.Version),
                tick_rate = Narrow.Count(game.TickRate),
                input = game.DescribeInput(Memory),
                define = DefineFunction,
                start = start == null ? default : StartFunction,
                bot = bot == null ? default : BotFunction,
                view = view == null ? default : ViewFunction,
                make_setup = SetupFunction,
                context = Memory.Handle(this),
                asset_hash = game.AssetHash,
                min_seats = Narrow.Count(game.MinSeats),
                max_seats = Narrow.Count(game.MaxSeats),
            });
        }

        public tr_game* Description { get; }

        public tr_match_desc Describe(MatchOptions match) => new()
        {
            game = Description,
            seats = Narrow.Count(match.Seats),
            late_seats = Narrow.Count(match.LateSeats),
            location = Narrow.Count(match.Location),
            first_tick = match.FirstTick,
            setup = Memory.Copy<byte>(match.Setup),
            setup_size = (nuint)match.Setup.Length,
        };

        public World WrapperOf(tr_world* native) => worlds[(long)native];

        /// <summary>Returns the wrapper of a world that the owner keeps, for use outside callbacks.</summary>
        public World Lend(tr_world* native)
        {
            World world = WrapperOf(native);
            world.Attach(native, false);
            return world;
        }

        /// <summary>Returns the wrapper of a world that the caller frees, and which may outlive this host.</summary>
        public World Detach(tr_world* native)
        {
            worlds.Remove((long)native, out World world);
            world.Calls = new CallState();
            world.Attach(native, true);
            return world;
        }

        private protected override void Free()
        {
            foreach (World world in worlds.Values)
            {
                world.Close();
            }
        }

        [MonoPInvokeCallback(typeof(tr_game_define_fn))]
        private static void OnDefine(tr_world* native, void* context)
        {
            GameHost host = NativeMemory.Target<GameHost>(context);
            // The engine does not say when it frees a world, but one whose address is used again has been freed.
            host.worlds.GetValueOrDefault((long)native)?.Close();
            World world = host.worlds[(long)native] = new World(host.Calls, host.game.InputType);
            world.Invoke(native, CallbackMode.Fails, host.define, default);
        }

        [MonoPInvokeCallback(typeof(tr_game_start_fn))]
        private static void OnStart(tr_world* native, void* setup, nuint size, void* context)
        {
            GameHost host = NativeMemory.Target<GameHost>(context);
            var arguments = new Arguments { Value = setup, Number = size };
            host.WrapperOf(native).Invoke(native, CallbackMode.Fails, host.start!, arguments);
        }

        [MonoPInvokeCallback(typeof(tr_game_bot_fn))]
        private static void OnBot(tr_world* native, ushort seat, ulong seed, tr_bot_turn* turn, void* context)
        {
            GameHost host = NativeMemory.Target<GameHost>(context);
            var arguments = new Arguments { Seat = seat, Number = seed, Value = turn };
            host.WrapperOf(native).Invoke(native, CallbackMode.Observer, host.bot!, arguments);
        }

        [MonoPInvokeCallback(typeof(tr_view_fn))]
        private static void OnView(tr_world* native, ushort seat, tr_view* seen, void* context)
        {
            GameHost host = NativeMemory.Target<GameHost>(context);
            var arguments = new Arguments { Seat = seat, Value = seen };
            host.WrapperOf(native).Invoke(native, CallbackMode.Observer, host.view!, arguments);
        }

        [MonoPInvokeCallback(typeof(tr_game_make_setup_fn))]
        private static nuint OnMakeSetup(ulong seed, void* setup, nuint capacity, void* context)
        {
            GameHost host = NativeMemory.Target<GameHost>(context);
            try
            {
                byte[] made = host.game.MakeSetup(seed);
                made.AsSpan().TryCopyTo(new Span<byte>(setup, (int)capacity));
                return (nuint)made.Length;
            }
            catch (Exception exception)
            {
                host.Calls.Defer(exception);
                return 0;
            }
        }
    }
}
