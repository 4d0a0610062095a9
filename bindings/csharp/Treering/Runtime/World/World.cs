using System;
using System.Runtime.CompilerServices;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// One tree of nodes, the systems that update it, a clock, and a window of history. A failed call throws
    /// <see cref="TreeringException"/>.
    /// </summary>
    public sealed unsafe partial class World : NativeObject
    {
        private tr_world* pointer;
        private bool ownsPointer;
        private Registry registry = new();
        private Copies copies;

        // True while the engine keeps every value in place. Only then is a reference into its memory handed out, and
        // the compiler does not let a reference outlive the callback that got it.
        private bool valuesStay;

        internal World(CallState calls, Type? input) : base(calls) => registry.Input = input;

        /// <summary>The <c>tr_world</c>, for calls of <see cref="Api"/>.</summary>
        public tr_world* Pointer
        {
            [MethodImpl(MethodImplOptions.AggressiveInlining)]
            get => pointer != null ? pointer : throw Unusable();
        }

        /// <summary>The current tick. During a step, that is the tick being produced.</summary>
        public ulong Now => tr_now(Pointer);

        /// <summary>How many seats there are, whether or not they are taken. They are numbered from 1.</summary>
        public int SeatCount => tr_seat_count(Pointer);

        /// <summary>Counts the calls that may have moved values, so that stale rows are noticed.</summary>
        internal uint Version { get; private set; }

        /// <summary>Creates an empty world without input. To start from a game, use <see cref="Start"/>.</summary>
        /// <param name="history">How many ticks back the world can go.</param>
        /// <param name="seats">The number of player slots.</param>
        /// <param name="location">Is part of every id, so that scenes can have distinct ids.</param>
        public static World Create(int history = 0, int seats = 0, int location = 0) =>
            Open(new World(new CallState(), null), world => world.Create(default, history, seats, location));

        /// <summary>Creates an empty world in which each seat supplies an input struct for each tick.</summary>
        public static World Create<TInput>(int history = 0, int seats = 1, int location = 0) where TInput : struct =>
            Open(new World(new CallState(), typeof(TInput)),
                world => world.Create(Layout<TInput>.DescribeAsInput(world.Memory), history, seats, location));

        /// <summary>Creates a world at the first tick of a match, for the caller to step.</summary>
        public static World Start(Game game, MatchOptions match, int history = 0)
        {
            using var scope = new Scope();
            var host = new GameHost(game, scope);
            tr_match_desc desc = host.Describe(match);
            tr_error error;
            tr_world* started = tr_game_start(&desc, Narrow.Count(history), null, &error);
            World world = started != null ? host.Detach(started) : throw scope.Calls.Failure(&error);
            return Open(world, _ => scope.Calls.ThrowDeferred());
        }

        /// <summary>Frees a world that you created. That of a match or a replay is freed with its owner.</summary>
        public override void Dispose()
        {
            if (ownsPointer)
            {
                base.Dispose();
            }
            else if (pointer != null)
            {
                throw new InvalidOperationException("this world belongs to a match, a replay or a callback");
            }
        }

        /// <summary>Advances the clock by one tick with zero as every input. A step that fails is undone.</summary>
        public void Step() => Check(Leave(tr_step(Enter(), null)));

        /// <summary>
        /// Advances the clock by one tick, with one input for each seat. A step that fails is undone.
        /// </summary>
        public void Step<TInput>(ReadOnlySpan<TInput> inputs) where TInput : struct
        {
            fixed (byte* bytes = InputBytes(inputs, 1))
            {
                Check(Leave(tr_step(Enter(), bytes)));
            }
        }

        /// <inheritdoc cref="Step{TInput}(ReadOnlySpan{TInput})"/>
        public void Step<TInput>(params TInput[] inputs) where TInput : struct => Step<TInput>(inputs.AsSpan());

        /// <summary>Returns a seat's input for this tick. A system that declares anything needs ReadsInput.</summary>
        public TInput Input<TInput>(int seat) where TInput : struct =>
            InputFrom<TInput>(tr_input(Pointer, Narrow.Seat(seat)));

        /// <summary>Returns a seat's input for the tick before this one.</summary>
        public TInput PreviousInput<TInput>(int seat) where TInput : struct =>
            InputFrom<TInput>(tr_previous_input(Pointer, Narrow.Seat(seat)));

        /// <summary>Runs the calls of entity systems on a pool's threads, or with null on the caller's.</summary>
        public void SetWorkers(WorkerPool? pool)
        {
            Calls.RequireIdle(nameof(SetWorkers));
            Check(tr_set_jobs(Pointer, pool == null ? null : pool.LendTo(this)));
        }

        /// <summary>Makes the world usable outside callbacks.</summary>
        internal void Attach(tr_world* native, bool owned)
        {
            pointer = native;
            ownsPointer = owned;
        }

        /// <summary>
        /// Undoes Attach, just before the world is freed. Freeing it would finish a recording too, but not report a
        /// failure to write.
        /// </summary>
        internal tr_world* Detach()
        {
            tr_world* native = pointer;
            if (recording && tr_record_stop(native) == Status.Io)
            {
                Calls.Defer(Failure());
            }
            pointer = null;
            return native;
        }

        /// <summary>
        /// Runs a callback. `native` may be a temporary world that the engine has made from this one.
        /// </summary>
        internal void Invoke(tr_world* native, CallbackMode mode, CallbackBody body, in Arguments arguments)
        {
            tr_world* outer = pointer;
            bool stayed = valuesStay;
            int used = copies.Used;
            pointer = native;
            valuesStay = (mode & CallbackMode.ValuesStay) != 0;
            Calls.Depth++;
            try
            {
                body(this, arguments);
            }
            catch (Exception exception) when ((mode & CallbackMode.Fails) != 0)
            {
                Calls.Fail(native, exception);
            }
            catch (Exception exception)
            {
                Calls.Defer(exception);
            }
            Calls.Depth--;
            pointer = outer;
            valuesStay = stayed;
            copies.Used = Math.Min(used, copies.Used);
            copies.ForgetColumns();
        }

        /// <summary>Notes that the clock is about to change, which ends the life of copies and rows.</summary>
        internal void Invalidate()
        {
            Version++;
            copies.Used = 0;
            copies.ForgetColumns();
        }

        /// <summary>
        /// Begins a query, which returns 0 both if it fails and if it finds nothing. A success does not clear the
        /// world's error, so this replaces an old one by the harmless error of looking up the null id.
        /// </summary>
        private tr_world* Ask()
        {
            tr_parent_of(Pointer, default);
            return pointer;
        }

        internal Span<T> View<T>(void* values, int count) where T : struct =>
            valuesStay ? Layout<T>.ArrayAt(values, count) : copies.OfColumn<T>(values, count);

        /// <summary>Throws if a call that returned nothing did so because it was refused.</summary>
        internal void ThrowIfRefused()
        {
            if (tr_world_error(Pointer)->status is not (Status.Ok or Status.Gone or Status.Absent))
            {
                throw Failure();
            }
        }

        internal void RequireValuesStay(string instead)
        {
            if (!valuesStay)
            {
                throw new InvalidOperationException(
                    "only a system, hook or subscriber can write through a reference, because elsewhere the next " +
                    $"change may move the value; use {instead}");
            }
        }

        private protected override void Free()
        {
            if (ownsPointer)
            {
                tr_world_destroy(Detach());
            }
            pointer = null;
        }

        internal static ObjectDisposedException Unusable() =>
            new(nameof(World), "the world has been disposed, or was valid only during a callback");

        private void Create(tr_input_desc input, int history, int seats, int location)
        {
            var desc = new tr_world_desc
            {
                input = input,
                history = Narrow.Count(history),
                seats = Narrow.Count(seats),
                location = Narrow.Count(location),
            };
            tr_error error;
            Attach(tr_world_create(&desc, &error), true);
            if (pointer == null)
            {
                throw TreeringException.From(&error);
            }
        }

        /// <summary>Begins a call that changes the clock. Nothing may throw before the matching Leave.</summary>
        private tr_world* Enter([CallerMemberName] string call = "")
        {
            tr_world* native = Pointer;
            Calls.Enter(call);
            Invalidate();
            return native;
        }

        private Status Leave(Status status)
        {
            Calls.Depth--;
            return status;
        }

        /// <summary>Begins a call that changes the tree.</summary>
        private tr_world* Edit()
        {
            Version++;
            copies.ForgetColumns();
            return Pointer;
        }

        private void Check(Status status) => Require(status == Status.Ok);

        private void Require(bool succeeded)
        {
            TreeringException? failure = succeeded ? null : Failure();
            if (Calls.Depth == 0)
            {
                Calls.ThrowDeferred();
            }
            if (failure != null)
            {
                throw failure;
            }
        }

        private TreeringException Failure() => Calls.Failure(tr_world_error(pointer));

        private void* Bind(CallbackMode mode, CallbackBody body) => Keep(new Callback(this, mode, body));

        private void* Keep(object target) => Definitions.Handle(target);

        /// <summary>The memory of what is added to the world, which an entity system's calls cannot do.</summary>
        private NativeMemory Definitions
        {
            get
            {
                _ = Pointer;
                return !isEntityView ? Memory : throw new TreeringException(
                    Status.Busy, "an entity system cannot add to the world's definition");
            }
        }

        private TInput InputFrom<TInput>(void* input) where TInput : struct
        {
            registry.RequireInput<TInput>();
            return input != null ? Layout<TInput>.At(input) : throw Failure();
        }

        private ReadOnlySpan<byte> InputBytes<TInput>(ReadOnlySpan<TInput> inputs, ulong ticks) where TInput : struct
        {
            registry.RequireInput<TInput>();
            if ((decimal)ticks * SeatCount != inputs.Length)
            {
                throw new ArgumentException(
                    $"{inputs.Length} inputs were given for {SeatCount} seats and {ticks} ticks", nameof(inputs));
            }
            return System.Runtime.InteropServices.MemoryMarshal.AsBytes(inputs);
        }
    }
}
