using System;
using Treering.Native;

namespace Treering
{
    /// <summary>What a kind of callback may do, and what its exception does.</summary>
    [Flags]
    internal enum CallbackMode
    {
        /// <summary>Reads give copies, and an exception is thrown once the native call has returned.</summary>
        Observer = 0,

        /// <summary>The engine keeps every value in place until the callback returns.</summary>
        ValuesStay = 1,

        /// <summary>An exception fails the step, edit or start that is running.</summary>
        Fails = 2,

        System = ValuesStay | Fails,
    }

    /// <summary>The arguments of any callback. Each kind uses some of them.</summary>
    internal unsafe struct Arguments
    {
        public Id Node, Timer;
        public int Seat, Size;
        public ulong Number;
        public void* Value, Other;
    }

    internal delegate void CallbackBody(World world, in Arguments arguments);

    /// <summary>
    /// Leads from the engine to a delegate of the game. The engine calls only the static methods here, with a handle of
    /// this object as `user`, as ahead-of-time compilers require.
    /// </summary>
    internal sealed unsafe class Callback
    {
        public static readonly IntPtr Run = FunctionPointer.To<tr_system_fn>(OnRun);
        public static readonly IntPtr Node = FunctionPointer.To<tr_node_fn>(OnNode);
        public static readonly IntPtr Destroy = FunctionPointer.To<tr_destroy_fn>(OnDestroy);
        public static readonly IntPtr Watch = FunctionPointer.To<tr_watch_fn>(OnWatch);
        public static readonly IntPtr Timer = FunctionPointer.To<tr_timer_fn>(OnTimer);
        public static readonly IntPtr Command = FunctionPointer.To<tr_command_fn>(OnCommand);
        public static readonly IntPtr Seat = FunctionPointer.To<tr_seat_fn>(OnSeat);
        public static readonly IntPtr Route = FunctionPointer.To<tr_router_fn>(OnRoute);

        /// <summary>
        /// Serves every callback that takes a world and one pointer, such as to a change or an effect.
        /// </summary>
        public static readonly IntPtr Report = FunctionPointer.To<tr_change_fn>(OnReport);

        /// <summary>
        /// A sensor's two functions share one `user`, so this one tells its body that a visitor left.
        /// </summary>
        public static readonly IntPtr Leave = FunctionPointer.To<tr_touch_fn>(OnLeave);

        private readonly World world;
        private readonly CallbackMode mode;
        private readonly CallbackBody body;

        public Callback(World world, CallbackMode mode, CallbackBody body) =>
            (this.world, this.mode, this.body) = (world, mode, body);

        private static void Invoke(tr_world* native, void* user, in Arguments arguments)
        {
            Callback callback = NativeMemory.Target<Callback>(user);
            callback.world.Invoke(native, callback.mode, callback.body, arguments);
        }

        [MonoPInvokeCallback(typeof(tr_system_fn))]
        private static void OnRun(tr_world* world, void* user) => Invoke(world, user, default);

        [MonoPInvokeCallback(typeof(tr_node_fn))]
        private static void OnNode(tr_world* world, Id node, void* value, void* user) =>
            Invoke(world, user, new Arguments { Node = node, Value = value });

        // A type's two hooks share one `user`, so Number tells them apart.
        [MonoPInvokeCallback(typeof(tr_destroy_fn))]
        private static void OnDestroy(tr_world* world, Id node, void* value, void* user) =>
            Invoke(world, user, new Arguments { Node = node, Value = value, Number = 1 });

        [MonoPInvokeCallback(typeof(tr_watch_fn))]
        private static void OnWatch(tr_world* world, Id node, void* before, void* after, void* user) =>
            Invoke(world, user, new Arguments { Node = node, Value = after, Other = before });

        [MonoPInvokeCallback(typeof(tr_timer_fn))]
        private static void OnTimer(tr_world* world, Id node, Id timer, void* payload, void* user) =>
            Invoke(world, user, new Arguments { Node = node, Timer = timer, Value = payload });

        [MonoPInvokeCallback(typeof(tr_command_fn))]
        private static void OnCommand(tr_world* world, ushort seat, void* payload, void* user) =>
            Invoke(world, user, new Arguments { Seat = seat, Value = payload });

        [MonoPInvokeCallback(typeof(tr_seat_fn))]
        private static void OnSeat(tr_world* world, ushort seat, void* user) =>
            Invoke(world, user, new Arguments { Seat = seat });

        [MonoPInvokeCallback(typeof(tr_router_fn))]
        private static void OnRoute(tr_world* world, tr_command* message, Status status, void* user) =>
            Invoke(world, user, new Arguments { Value = message, Number = (ulong)status });

        [MonoPInvokeCallback(typeof(tr_change_fn))]
        private static void OnReport(tr_world* world, tr_change* report, void* user) =>
            Invoke(world, user, new Arguments { Value = report });

        [MonoPInvokeCallback(typeof(tr_touch_fn))]
        private static void OnLeave(tr_world* world, Touch* touch, void* user) =>
            Invoke(world, user, new Arguments { Value = touch, Number = 1 });
    }
}
