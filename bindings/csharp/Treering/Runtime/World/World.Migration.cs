using System.Collections.Generic;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    public sealed unsafe partial class World
    {
        private readonly List<(string From, string To, uint BeforeVersion)> renamedTypes = new();

        /// <summary>
        /// Adds a migration, in the game's Define. Each patch appends its own, and leaves the older ones.
        /// </summary>
        public void AddMigration(Migration migration)
        {
            var desc = new tr_migration_desc
            {
                type = Definitions.Text(migration.Type),
                field = Definitions.OptionalText(migration.Field),
                renamed_to = Definitions.OptionalText(migration.RenamedTo),
                removed = Narrow.Flag(migration.Removed),
                with_descendants = Narrow.Flag(migration.WithDescendants),
                narrowed = Narrow.Flag(migration.Narrowed),
                before_version = Narrow.Count(migration.BeforeVersion),
            };
            if (migration.Convert is { } convert)
            {
                (string name, int firstRename) = (migration.Type, renamedTypes.Count);
                desc.convert = Callback.Report;
                desc.user = Bind(CallbackMode.Fails, (World world, in Arguments call) =>
                {
                    var conversion = (tr_conversion*)call.Value;
                    convert(world,
                        new Conversion(world, conversion, CurrentName(name, firstRename, conversion->version)));
                });
            }
            Check(tr_add_migration(Pointer, &desc));
            if (string.IsNullOrEmpty(migration.Field) && migration.RenamedTo != null)
            {
                renamedTypes.Add((migration.Type, migration.RenamedTo, desc.before_version));
            }
        }

        /// <summary>
        /// Gives the fields of a type or of the input that a file lacks these values, in place of zero.
        /// </summary>
        public void SetMigrationDefaults<T>(T defaults, int beforeVersion = 0) where T : struct
        {
            var desc = new tr_migration_desc
            {
                type = Definitions.Text(MigrationNameOf<T>()),
                defaults = Definitions.Copy<byte>(Layout<T>.Bytes(ref defaults)),
                before_version = Narrow.Count(beforeVersion),
            };
            Check(tr_add_migration(Pointer, &desc));
        }

        internal string MigrationNameOf<T>() where T : struct =>
            typeof(T) == registry.Input ? TR_INPUT_TYPE : NameOf(TypeOf<T>());

        /// <summary>
        /// Follows a type through the later renames, so that a conversion's value is viewed as its own struct.
        /// </summary>
        private string CurrentName(string name, int firstRename, uint fileVersion)
        {
            for (int i = firstRename; i < renamedTypes.Count; i++)
            {
                (string from, string to, uint beforeVersion) = renamedTypes[i];
                name = from == name && (beforeVersion == 0 || fileVersion < beforeVersion) ? to : name;
            }
            return name;
        }
    }
}
