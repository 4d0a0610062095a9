namespace Treering
{
    public partial struct MatchEvent
    {
        public override readonly string ToString() => $"{Kind}: {Message}";
    }

    public partial struct MatchResult
    {
        public override readonly string ToString() =>
            State == ResultState.Pending ? "Pending" : $"{State} at tick {Tick}, {Checksum:x16} {Message}".TrimEnd();
    }
}
