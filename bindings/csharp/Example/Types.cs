using Treering;

namespace Humans
{
    public struct Pad
    {
        public sbyte X, Y;
    }

    // A human has one head, one stomach and one bag, so those are components. Eyes and items come in numbers, so they
    // are children.
    public struct Human { }

    public struct Head { }

    public struct Eye { }

    public struct Bag { }

    public struct Position
    {
        public Vec2 At;
    }

    public struct Stomach
    {
        public int Meals;
    }

    public enum Fruit { Apple = 1, Pear, Plum }

    // Its key in the bag is its Fruit.
    public struct Item
    {
        public Text32 Name;
        public int Count;
    }

    public struct Tree
    {
        public Fruit Fruit;
        public bool Ripe;
    }

    // A timer on a tree.
    public struct Ripen { }

    // A command from a player.
    public struct Eat
    {
        public Fruit Fruit;
    }

    // An event about a human.
    public struct Fed { }

    // An effect, for a sound.
    public struct Picked
    {
        public Fruit Fruit;
    }
}
