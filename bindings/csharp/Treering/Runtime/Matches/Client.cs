using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>The options of one client. A member that is zero means the engine's default.</summary>
    public sealed class ClientOptions
    {
        public ClientOptions(Transport transport, string address) => (Transport, Address) = (transport, address);

        public Transport Transport { get; }

        /// <summary>Where the server is.</summary>
        public string Address { get; }

        /// <summary>Default: the seat that the transport proves, else any.</summary>
        public int Seat { get; set; }

        /// <summary>Ticks that are predicted past the latest complete state. Default: a second's.</summary>
        public int Window { get; set; }

        /// <summary>How far mirrored nodes are drawn behind the newest state. Default: three states.</summary>
        public TimeSpan Interpolation { get; set; }

        /// <inheritdoc cref="PeerOptions.Interruption"/>
        public TimeSpan Interruption { get; set; }

        /// <inheritdoc cref="PeerOptions.Timeout"/>
        public TimeSpan Timeout { get; set; }

        /// <summary>
        /// Gets the tick, node and first differing field of each wrong prediction. It cannot use the world.
        /// </summary>
        public Action<ulong, Id, string>? OnMisprediction { get; set; }
    }

    /// <summary>A client of a server. It predicts the types that the game selects, and mirrors the rest.</summary>
    public sealed unsafe class Client : MatchDriver
    {
        private static readonly IntPtr MispredictionFunction = FunctionPointer.To<tr_misprediction_fn>(OnMisprediction);

        private tr_client* client;
        private CallbackBody? misprediction;

        private Client()
        {
        }

        /// <inheritdoc/>
        public override int Seat => tr_client_seat(Pointer);

        /// <inheritdoc/>
        public override bool IsFinished => tr_client_finished(Pointer) != 0;

        /// <inheritdoc/>
        public override MatchResult Result => tr_client_get_result(Pointer);

        /// <inheritdoc/>
        public override MatchStats Stats => tr_client_get_stats(Pointer);

        /// <summary>Describes the connection to the server.</summary>
        public LinkStats Link => tr_client_get_link_stats(Pointer);

        /// <summary>
        /// Sums up the client's world. Once it has finished, this equals <see cref="Server.ViewOf"/>.
        /// </summary>
        public ViewSummary View => tr_client_get_view(Pointer);

        internal tr_client* Pointer => (tr_client*)Alive(client);

        private protected override tr_error* Error => tr_client_error(client);

        /// <summary>Starts the game with an empty world, and begins to connect.</summary>
        public static Client Create<TInput>(
            Game<TInput> game, MatchOptions match, ClientOptions options, InputSource<TInput> input)
            where TInput : struct =>
            Open(new Client(), created =>
            {
                created.SetInput(input, null);
                created.Start(game, match, options);
            });

        /// <summary>Takes the next warning about a system that wrote mirrored nodes in vain, or returns null.</summary>
        public string? NextWarning()
        {
            tr_error warning;
            return tr_client_next_warning(Pointer, &warning) != 0 ? Utf8.Read(warning.message) : null;
        }

        /// <summary>Keeps the last seconds of what Present shows, for a <see cref="Clip"/>. 0 stops.</summary>
        public void KeepFrames(int seconds) => Check(tr_client_keep_frames(Pointer, Narrow.Count(seconds)));

        private protected override Status UpdateNative(ulong nanoseconds) => tr_client_update(client, nanoseconds);

        private protected override byte PollNative(MatchEvent* happened) => tr_client_poll(Pointer, happened);

        private protected override Status SubmitNative(tr_command* command) => tr_client_submit(Pointer, command);

        private protected override Status SendNative(ushort to, void* data, nuint size) =>
            tr_client_send(Pointer, to, data, size);

        private protected override byte ReceiveNative(tr_match_message* message) => tr_client_receive(Pointer, message);

        private protected override void FreeNative() => tr_client_destroy(client);

        [MonoPInvokeCallback(typeof(tr_misprediction_fn))]
        private static void OnMisprediction(tr_misprediction* wrong, void* user)
        {
            Client self = NativeMemory.Target<Client>(user);
            self.Notify(self.misprediction!,
                new Arguments { Number = wrong->tick, Node = wrong->node, Value = wrong->field });
        }

        private void Start(Game game, MatchOptions match, ClientOptions options)
        {
            misprediction = options.OnMisprediction is not { } report ? null : (World _, in Arguments call) =>
                report(call.Number, call.Node, Utf8.Read((byte*)call.Value));
            var desc = new tr_client_desc
            {
                match = Describe(game, match),
                ticks = match.Ticks,
                address = Memory.Text(options.Address),
                seat = Narrow.Seat(options.Seat),
                transport = Use(options.Transport),
                input = InputPointer,
                on_misprediction = misprediction == null ? default : MispredictionFunction,
                user = Memory.Handle(this),
                window = Narrow.Count(options.Window),
                interpolation_ms = Narrow.Milliseconds(options.Interpolation),
                interruption_ms = Narrow.Milliseconds(options.Interruption),
                timeout_ms = Narrow.Milliseconds(options.Timeout),
            };
            tr_error error;
            client = tr_client_create(&desc, &error);
            Created(client == null ? null : tr_client_world(client), &error);
        }
    }
}
