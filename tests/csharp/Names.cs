// The names that the fragments in docs/csharp.md use, besides those of its first program.
using Treering;

#pragma warning disable CS0649

internal abstract class Names
{
    protected World world = null!;
    protected Game<Pad> game = null!;
    protected MatchOptions options = null!;
    protected IMatch match = null!;
    protected InputSource<Pad> readPad = null!;
    protected SecretKey key = null!;
    protected Id runner;

    protected abstract void Show(Id node, bool visible);

    protected abstract void Draw(Vec2 at);

    protected abstract void PlayCheer();
}

internal struct Velocity
{
    public Vec2 By;
}

internal struct Weather
{
    public Rng Gusts;
}

internal struct Shoes
{
    public int Grip;
}

internal struct Sprint
{
}

internal struct Tire
{
}

internal struct Cheer
{
}
