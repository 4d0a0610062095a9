using System;

namespace Treering
{
    /// <summary>
    /// Returns a local seat's input. It is called once for each tick, in order, and may read the world.
    /// </summary>
    public delegate TInput InputSource<TInput>(World world, int seat, ulong tick) where TInput : struct;

    /// <summary>
    /// Guesses an input that has not arrived, from the seat's last known one, which is so many ticks old.
    /// </summary>
    public delegate TInput InputPredictor<TInput>(int seat, ulong age, TInput last) where TInput : struct;

    /// <summary>
    /// One machine's part in a match, whether it is local play, a peer, a client or a server. Each frame, call
    /// <see cref="Update()"/>, then <see cref="World.Present"/>, and then draw.
    /// </summary>
    public interface IMatch : IDisposable
    {
        /// <summary>The match's world, which is freed with the match. Read it freely.</summary>
        World World { get; }

        /// <summary>
        /// This machine's first seat. It is 0 for a spectator, a server, or a client that has none yet.
        /// </summary>
        int Seat { get; }

        /// <summary>The match has reached its length, and no other machine still needs this one.</summary>
        bool IsFinished { get; }

        MatchResult Result { get; }

        MatchStats Stats { get; }

        /// <summary>Receives, corrects the prediction, runs the ticks that are due in real time, and sends.</summary>
        void Update();

        /// <summary>Does the same by a steady clock of your own. Use one clock for the whole match.</summary>
        void Update(TimeSpan now);

        /// <summary>Takes the next event, such as a start, a disconnection or a desync.</summary>
        bool Poll(out MatchEvent happened);

        /// <summary>
        /// Sends a command, or with <paramref name="to"/> a message for that node, with the next input.
        /// </summary>
        /// <param name="payload">A struct that is registered as a command or a message.</param>
        /// <param name="seat">Which of a peer's seats sends it. Default: the first.</param>
        /// <param name="to">The node that a message is for.</param>
        void Submit<T>(T payload, int seat = 0, Id to = default) where T : struct;

        /// <summary>
        /// Sends up to 1,024 bytes outside the simulation, to a seat or as <see cref="MatchMessage"/> names.
        /// </summary>
        void Send(int to, ReadOnlySpan<byte> data);

        /// <summary>Takes the next message that another machine has sent outside the simulation.</summary>
        bool Receive(out MatchMessage message);
    }
}
