using System;
using System.Buffers.Binary;
using Treering.Native;

namespace Treering
{
    /// <summary>Builds a match's first state from its setup.</summary>
    public delegate void StartAction(World world, ReadOnlySpan<byte> setup);

    /// <summary>
    /// A game without input: its types, systems and first state. Matches, replays and the check all take the same
    /// game, and each makes worlds of its own from it. So keep all that changes in nodes.
    /// </summary>
    public class Game
    {
        /// <param name="name">Identifies the game in files and to other machines.</param>
        /// <param name="define">Registers the types and systems in a new world.</param>
        public Game(string name, Action<World> define) => (Name, Define) = (name, define);

        public string Name { get; }

        public Action<World> Define { get; }

        /// <summary>Change it whenever the logic changes.</summary>
        public int Version { get; set; }

        /// <summary>Ticks in a second.</summary>
        public int TickRate { get; set; } = Api.TR_DEFAULT_TICK_RATE;

        /// <summary>Builds the first state. The OnJoin systems run afterwards.</summary>
        public StartAction? Start { get; set; }

        /// <summary>Makes a setup from a seed, for the check. Default: the seed as 8 little-endian bytes.</summary>
        public Func<ulong, byte[]> MakeSetup { get; set; } = SeedAsSetup;

        /// <summary>For a server: picks the nodes that a seat sees. Default: the whole scene.</summary>
        public ViewAction? View { get; set; }

        /// <summary>A hash of the game's assets, which machines compare before they play together.</summary>
        public ulong AssetHash { get; set; }

        /// <summary>The fewest seats that a match can have.</summary>
        public int MinSeats { get; set; }

        /// <summary>The most seats that a match can have, or 0 for any number.</summary>
        public int MaxSeats { get; set; }

        internal virtual Type? InputType => null;

        internal virtual CallbackBody? BotBody => null;

        internal virtual tr_input_desc DescribeInput(NativeMemory memory) => default;

        private static byte[] SeedAsSetup(ulong seed)
        {
            var setup = new byte[sizeof(ulong)];
            BinaryPrimitives.WriteUInt64LittleEndian(setup, seed);
            return setup;
        }
    }

    /// <summary>A game in which each seat supplies an input struct for each tick.</summary>
    public sealed class Game<TInput> : Game where TInput : struct
    {
        /// <inheritdoc cref="Game(string, Action{World})"/>
        public Game(string name, Action<World> define) : base(name, define)
        {
        }

        /// <summary>Plays a seat in the check. Without a bot, the check gives random bytes as input.</summary>
        public Bot<TInput>? Bot { get; set; }

        internal override Type InputType => typeof(TInput);

        internal override unsafe CallbackBody? BotBody => Bot == null ? null : (World world, in Arguments call) =>
        {
            var turn = (tr_bot_turn*)call.Value;
            Layout<TInput>.At(turn->input) = Bot(world, new BotTurn(world, call.Seat, call.Number, turn));
        };

        internal override tr_input_desc DescribeInput(NativeMemory memory) => Layout<TInput>.DescribeAsInput(memory);
    }
}
