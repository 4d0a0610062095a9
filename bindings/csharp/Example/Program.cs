// Two peers play the orchard over a bad network, on virtual time, and one prints its human as a tree.
using System;
using Humans;
using Treering;

var match = new MatchOptions { Seats = 2, Ticks = 600, Setup = Orchard.Game.MakeSetup(7) };
using var network = new SimulatedNetwork(new Conditions { LatencyUs = 60_000, JitterUs = 10_000, LossPpm = 50_000 });
using IMatch ann = Join(1, "ann"), bob = Join(2, "bob");

// A real game would start a sound when a pick is predicted, and stop it if the pick is cancelled.
int picks = 0;
using IDisposable listener = ann.World.ListenForEffects<Picked>((_, _) => picks++, confirmedOnly: true);

for (int frame = 1; !ann.IsFinished || !bob.IsFinished; frame++)
{
    network.Advance(TimeSpan.FromMilliseconds(16));
    ann.Update(network.Now);
    bob.Update(network.Now);
    ann.World.Present();
    if (frame == 400)
    {
        ann.Submit(new Eat { Fruit = Fruit.Apple });
    }
}

Print(ann.World, ann.World.FindChild<Human>(ann.World.Scene, 1), "");
Console.WriteLine(
    $"\n{picks} fruits were picked. Ann rolled back {ann.Stats.Rollbacks} times, and Bob {bob.Stats.Rollbacks}.");
Console.WriteLine(
    $"Ann: {ann.Result.State} {ann.Result.Checksum:x16}\nBob: {bob.Result.State} {bob.Result.Checksum:x16}");
return ann.Result.State == ResultState.Confirmed && ann.Result.Checksum == bob.Result.Checksum ? 0 : 1;

IMatch Join(int seat, string name)
{
    var options = new PeerOptions { Seat = seat, Transport = network.Add(name), Addresses = { [1] = "ann" } };
    return Peer.Create(Orchard.Game, match, options, (_, _, tick) => Orchard.Wander(7, seat, tick));
}

static void Print(World world, Id node, string indent)
{
    string value = world.Is<Item>(node) ? $" {world.Read<Item>(node).Name} x{world.Read<Item>(node).Count}"
        : world.Is<Position>(node) ? $" {world.Read<Position>(node).At}"
        : world.Is<Stomach>(node) ? $" meals: {world.Read<Stomach>(node).Meals}"
        : "";
    Console.WriteLine($"{indent}{(world.RoleOf(node) == Role.Component ? "." : "")}{world.NameOf(node.Type)}{value}");
    Span<Id> below = stackalloc Id[16];
    int count = world.ListComponents(node, below);
    count += world.ListChildren(node, below[count..]);
    foreach (Id child in below[..count])
    {
        Print(world, child, indent + "  ");
    }
}
