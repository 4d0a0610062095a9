using Treering.Native;

namespace Treering
{
    /// <summary>Picks the nodes that a seat sees. It may read the world but not change it.</summary>
    public delegate void ViewAction(World world, SeatView view);

    /// <summary>The set of nodes that a server sends to one seat.</summary>
    public readonly unsafe ref struct SeatView
    {
        private readonly tr_view* view;

        internal SeatView(tr_view* view, int seat)
        {
            this.view = view;
            Seat = seat;
        }

        public int Seat { get; }

        /// <summary>
        /// Shows a node's subtree and its ancestors. When bytes are short, it gets its priority's share.
        /// </summary>
        public void Add(Id node, int priority = 1) =>
            Api.tr_view_add(view != null ? view : throw World.Unusable(), node, Narrow.Count(priority));
    }
}
