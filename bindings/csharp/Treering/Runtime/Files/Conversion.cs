using System;
using System.Text;
using Treering.Native;

namespace Treering
{
    /// <summary>
    /// Converts one value, and must give the same result on every machine. For a node of a whole state it may also
    /// edit the world. An exception fails the migration.
    /// </summary>
    public delegate void ConvertAction(World world, Conversion conversion);

    /// <summary>One value that is being migrated from a file into the game.</summary>
    public readonly unsafe ref struct Conversion
    {
        private readonly World world;
        private readonly tr_conversion* conversion;
        private readonly string currentName;

        internal Conversion(World world, tr_conversion* conversion, string currentName)
        {
            this.world = world;
            this.conversion = conversion;
            this.currentName = currentName;
        }

        /// <summary>Is null if the type is removed, and for an input or a command.</summary>
        public Id Node => conversion->node;

        public Id Parent => conversion->parent;

        public ulong Key => conversion->key;

        /// <summary>The node's owner, or the seat that gave an input or a command.</summary>
        public int Owner => conversion->owner;

        /// <summary>The version of the game that wrote the file.</summary>
        public int Version => (int)conversion->version;

        /// <summary>Returns the game's current struct, with every field that was matched by name filled in.</summary>
        public ref T Value<T>() where T : struct
        {
            if (conversion->value == null || world.MigrationNameOf<T>() != currentName)
            {
                throw new InvalidOperationException(
                    $"the value is {(conversion->value == null ? "removed" : currentName)}, not {typeof(T).Name}");
            }
            return ref Layout<T>.At(conversion->value);
        }

        /// <summary>Returns an integer, enum or bool as the file stored it. A ulong keeps its bits.</summary>
        public long OldInteger(string path) => Old(path, Kind.Bool, Kind.Enum, "an integer").integer_union.integer;

        public Fix OldFix(string path) => Old(path, Kind.Fix, Kind.Fix, "a Fix").integer_union.fix;

        public double OldFloat(string path) => Old(path, Kind.F32, Kind.F64, "a float").integer_union.real;

        public Id OldId(string path) => Old(path, Kind.Id, Kind.Id, "an Id").integer_union.id;

        public string OldText(string path)
        {
            tr_value value = Old(path, Kind.Text, Kind.Text, "text");
            return Encoding.UTF8.GetString(value.integer_union.text, (int)value.length);
        }

        private tr_value Old(string path, Kind lowest, Kind highest, string expected)
        {
            _ = world.Pointer;
            using var memory = new NativeMemory();
            tr_value value = Api.tr_old_value(conversion, memory.Text(path));
            return value.kind >= lowest && value.kind <= highest
                ? value
                : throw new InvalidOperationException($"the file's '{path}' is not {expected}");
        }
    }
}
