// Structs that need a later C# than the binding's tests have. This runs before the manual's first program.
using System.Runtime.CompilerServices;
using Treering;

internal static class NewerCSharp
{
    [ModuleInitializer]
    internal static void EveryElementOfAnInlineArrayIsState()
    {
        using World world = World.Create();
        world.Register<Inventory>();
        var inventory = new Inventory();
        Id node = world.AddChild(world.Scene, inventory);
        using Snapshot before = world.TakeSnapshot();
        inventory.Flags[2] = 1;
        inventory.Slots[1] = new Slot(2, 0);
        world.Set(node, inventory);
        using Snapshot after = world.TakeSnapshot();
        string fields = string.Join(" ", Snapshot.Diff(before, after).Select(difference => difference.Field));
        if (fields != "Flags[2] Slots[1].Count")
        {
            throw new InvalidOperationException($"what differs is '{fields}'");
        }
    }

    private record struct Slot(int Count, byte Kind);

    [InlineArray(3)]
    private struct Three<T>
    {
        private T element;
    }

    // The last two flags lie where padding would.
    private struct Inventory
    {
        public Three<byte> Flags;
        public Three<Slot> Slots;
    }
}
