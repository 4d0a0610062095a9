using System;
using System.Diagnostics;
using Treering.Native;

namespace Treering
{
    /// <summary>What <see cref="Peer"/>, <see cref="Client"/> and <see cref="Server"/> have in common.</summary>
    public abstract unsafe class MatchDriver : NativeObject, IMatch
    {
        private static readonly IntPtr InputFunction = FunctionPointer.To<tr_input_fn>(OnInput);
        private static readonly IntPtr PredictFunction = FunctionPointer.To<tr_predict_fn>(OnPredict);

        private readonly byte[] received = new byte[Api.TR_MAX_MATCH_MESSAGE];
        private readonly int seat;
        private GameHost? host;
        private World? world;
        private CallbackBody? input, predict;

        private protected MatchDriver(int seat = 0) => this.seat = seat;

        /// <inheritdoc/>
        public World World
        {
            get
            {
                RequireAlive();
                return world!;
            }
        }

        /// <inheritdoc/>
        public virtual int Seat
        {
            get
            {
                RequireAlive();
                return seat;
            }
        }

        /// <inheritdoc/>
        public abstract bool IsFinished { get; }

        /// <inheritdoc/>
        public abstract MatchResult Result { get; }

        /// <inheritdoc/>
        public abstract MatchStats Stats { get; }

        private protected IntPtr InputPointer => input == null ? default : InputFunction;

        private protected IntPtr PredictPointer => predict == null ? default : PredictFunction;

        private protected abstract tr_error* Error { get; }

        /// <inheritdoc/>
        public void Update() => Update(SteadyClock.Now);

        /// <inheritdoc/>
        public void Update(TimeSpan now)
        {
            ulong nanoseconds = Narrow.Nanoseconds(now);
            RequireAlive();
            Calls.Enter(nameof(Update));
            world!.Invalidate();
            Status status = UpdateNative(nanoseconds);
            Calls.Leave();
            Check(status);
        }

        /// <inheritdoc/>
        public bool Poll(out MatchEvent happened)
        {
            happened = default;
            fixed (MatchEvent* into = &happened)
            {
                return PollNative(into) != 0;
            }
        }

        /// <inheritdoc/>
        public void Submit<T>(T payload, int seat = 0, Id to = default) where T : struct
        {
            var command = new tr_command { type = World.TypeOf<T>(), seat = Narrow.Seat(seat), to = to };
            fixed (byte* bytes = Layout<T>.Bytes(ref payload))
            {
                command.payload = bytes;
                Check(SubmitNative(&command));
            }
        }

        /// <inheritdoc/>
        public void Send(int to, ReadOnlySpan<byte> data)
        {
            fixed (byte* bytes = data)
            {
                Check(SendNative(Narrow.Seat(to), bytes, (nuint)data.Length));
            }
        }

        /// <inheritdoc/>
        public bool Receive(out MatchMessage message)
        {
            tr_match_message native;
            if (ReceiveNative(&native) == 0)
            {
                message = default;
                return false;
            }
            new Span<byte>(native.data, (int)native.size).CopyTo(received);
            message = new MatchMessage(native.from, native.to, received.AsMemory(0, (int)native.size));
            return true;
        }

        private protected abstract Status UpdateNative(ulong nanoseconds);

        private protected abstract byte PollNative(MatchEvent* happened);

        private protected abstract Status SubmitNative(tr_command* command);

        private protected abstract Status SendNative(ushort to, void* data, nuint size);

        private protected abstract byte ReceiveNative(tr_match_message* message);

        private protected abstract void FreeNative();

        private protected void SetInput<TInput>(InputSource<TInput>? source, InputPredictor<TInput>? predictor)
            where TInput : struct
        {
            input = source == null ? null : (World world, in Arguments call) =>
                Layout<TInput>.At(call.Value) = source(world, call.Seat, call.Number);
            predict = predictor == null ? null : (World _, in Arguments call) =>
                Layout<TInput>.At(call.Value) = predictor(call.Seat, call.Number, Layout<TInput>.At(call.Value));
        }

        private protected tr_match_desc Describe(Game game, MatchOptions match) =>
            (host = new GameHost(game, this)).Describe(match);

        private protected tr_transport Use(Transport? used) => used?.LendTo(this) ?? default;

        /// <summary>Takes the world of the native object that was just created, or throws why there is none.</summary>
        private protected void Created(tr_world* native, tr_error* error)
        {
            Calls.ThrowDeferred();
            world = native != null ? host!.Lend(native) : throw Calls.Failure(error);
        }

        // The engine flushes the transport after it has freed the world.
        private protected sealed override void Free()
        {
            world?.Detach();
            FreeNative();
        }

        private protected void Check(Status status)
        {
            if (Calls.Depth == 0)
            {
                Calls.ThrowDeferred();
            }
            if (status != Status.Ok)
            {
                throw Calls.Failure(Error);
            }
        }

        /// <summary>Runs a callback that must not use the world, so that any use throws.</summary>
        private protected void Notify(CallbackBody body, in Arguments arguments) =>
            world!.Invoke(null, CallbackMode.Observer, body, arguments);

        [MonoPInvokeCallback(typeof(tr_input_fn))]
        private static void OnInput(tr_world* native, ushort seat, ulong tick, void* value, void* user)
        {
            MatchDriver match = NativeMemory.Target<MatchDriver>(user);
            var arguments = new Arguments { Seat = seat, Number = tick, Value = value };
            match.host!.WrapperOf(native).Invoke(native, CallbackMode.Observer, match.input!, arguments);
        }

        [MonoPInvokeCallback(typeof(tr_predict_fn))]
        private static void OnPredict(ushort seat, ulong age, void* value, void* user)
        {
            MatchDriver match = NativeMemory.Target<MatchDriver>(user);
            match.Notify(match.predict!, new Arguments { Seat = seat, Number = age, Value = value });
        }
    }

    /// <summary>One clock for the whole process, since a transport may serve one match after another.</summary>
    internal static class SteadyClock
    {
        private static readonly Stopwatch Watch = Stopwatch.StartNew();

        public static TimeSpan Now => Watch.Elapsed;
    }
}
