using System;
using System.Collections.Generic;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// One change to a type, by which the files of an earlier version of the game still open. What was added,
    /// reordered or widened needs none.
    /// </summary>
    public sealed unsafe class Migration
    {
        /// <summary>The name that stands for the game's input struct.</summary>
        public const string Input = TR_INPUT_TYPE;

        private static readonly IntPtr NoteFunction = FunctionPointer.To<tr_migration_note_fn>(OnNote);

        /// <param name="type">The type's name, as the earlier migrations left it.</param>
        /// <param name="field">A path such as "Hp" or "Legs[].At.x". Default: the whole type.</param>
        public Migration(string type, string? field = null) => (Type, Field) = (type, field);

        public string Type { get; }

        public string? Field { get; }

        /// <summary>The new name of the field or type.</summary>
        public string? RenamedTo { get; set; }

        /// <summary>Drops the field, or the type's nodes.</summary>
        public bool Removed { get; set; }

        /// <summary>Of a removed type: also drops the nodes of other types that hang under its nodes.</summary>
        public bool WithDescendants { get; set; }

        /// <summary>Allows a smaller kind, array or text. Numbers are clamped, and arrays and texts are cut.</summary>
        public bool Narrowed { get; set; }

        /// <summary>Limits the migration to the files of lower versions of the game. Convert requires it.</summary>
        public int BeforeVersion { get; set; }

        /// <summary>Is called for each node, input or command of the type.</summary>
        public ConvertAction? Convert { get; set; }

        /// <summary>
        /// Rewrites a snapshot or replay for the current version of the game, or without <paramref name="to"/> only
        /// tries to. Returns what it did to each type and field. A refusal's exception lists every reason.
        /// </summary>
        public static IReadOnlyList<string> Rewrite(Game game, Storage from, Storage? to = null)
        {
            using var scope = new Scope();
            var notes = new List<(string Text, bool Refused)>();
            var desc = new tr_migrate_desc
            {
                game = new GameHost(game, scope).Description,
                from = from.ForReading(scope),
                to = to?.ForWriting(scope) ?? default,
                dry_run = Narrow.Flag(to == null),
                on_note = NoteFunction,
                user = scope.Memory.Handle(notes),
            };
            tr_error error;
            if (tr_migrate_file(&desc, &error) == Status.Ok)
            {
                return notes.ConvertAll(note => note.Text);
            }
            List<string> refusals = notes.FindAll(note => note.Refused).ConvertAll(note => note.Text);
            throw refusals.Count > 1
                ? new TreeringException(error.status, string.Join("\n", refusals))
                : scope.Calls.Failure(&error);
        }

        [MonoPInvokeCallback(typeof(tr_migration_note_fn))]
        private static void OnNote(tr_migration_note* note, void* user)
        {
            string subject = $"{Utf8.Read(note->type)}.{Utf8.Read(note->field)}".TrimEnd('.');
            var notes = NativeMemory.Target<List<(string, bool)>>(user);
            notes.Add(($"{subject}: {Utf8.Read(note->text)}", note->refused != 0));
        }
    }
}
