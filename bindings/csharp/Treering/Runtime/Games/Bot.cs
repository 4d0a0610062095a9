using Treering.Native;

namespace Treering
{
    /// <summary>Returns a seat's input for the next tick. It may read the world but not change it.</summary>
    public delegate TInput Bot<TInput>(World world, BotTurn turn) where TInput : struct;

    /// <summary>One tick of one bot.</summary>
    public readonly unsafe ref struct BotTurn
    {
        private readonly World world;
        private readonly tr_bot_turn* turn;

        internal BotTurn(World world, int seat, ulong seed, tr_bot_turn* turn)
        {
            this.world = world;
            this.turn = turn;
            (Seat, Seed) = (seat, seed);
        }

        public int Seat { get; }

        /// <summary>Is the same for every seat and tick.</summary>
        public ulong Seed { get; }

        /// <summary>Sends a command with this tick's input. A turn has one, so a later call replaces it.</summary>
        public void Submit<T>(T command) where T : struct
        {
            TypeHandle type = world.TypeOf<T>();
            if (Api.tr_category_of(world.Pointer, type) != Category.Command)
            {
                throw new TreeringException(Status.Invalid, $"{typeof(T).Name} is not registered as a command");
            }
            turn->command = type;
            Layout<T>.At(turn->payload) = command;
        }
    }
}
