using System;
using System.Collections.Generic;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>One difference between two snapshots.</summary>
    public sealed unsafe class Difference
    {
        internal Difference(tr_difference* found)
        {
            (Node, Type, Path) = (found->node, Utf8.Read(found->type), Utf8.Read(found->path));
            (Field, A, B) = (Utf8.Read(found->field), Utf8.Read(found->a), Utf8.Read(found->b));
        }

        public Id Node { get; }
        public string Type { get; }

        /// <summary>The node's path from the scene, such as "/Unit[1001].Head".</summary>
        public string Path { get; }

        /// <summary>A field such as "At.x", or a word such as "(exists)" or "(parent)".</summary>
        public string Field { get; }

        public string A { get; }
        public string B { get; }

        public override string ToString() => $"{Path} {Field}: {A} != {B}";
    }

    /// <summary>A copy of a world's state at one tick, which outlives the history and the world.</summary>
    public sealed unsafe class Snapshot : NativeObject
    {
        private static readonly IntPtr DifferenceFunction = FunctionPointer.To<tr_difference_fn>(OnDifference);

        private readonly tr_snapshot* snapshot;

        internal Snapshot(tr_snapshot* snapshot) => this.snapshot = snapshot;

        public ulong Tick => tr_snapshot_tick(Pointer);

        /// <summary>The world's checksum at that tick, or 0 for a snapshot of only some types.</summary>
        public ulong Checksum => tr_snapshot_checksum(Pointer);

        internal tr_snapshot* Pointer => (tr_snapshot*)Alive(snapshot);

        /// <summary>Reads and validates a snapshot file, which needs no game.</summary>
        public static Snapshot Open(Storage storage)
        {
            using var scope = new Scope();
            tr_file file = storage.ForReading(scope);
            tr_error error;
            tr_snapshot* opened = tr_snapshot_open(&file, null, &error);
            return opened != null ? new Snapshot(opened) : throw scope.Calls.Failure(&error);
        }

        /// <summary>Lists how two snapshots differ, field by field. It is empty if their checksums are equal.</summary>
        public static IReadOnlyList<Difference> Diff(Snapshot a, Snapshot b)
        {
            using var memory = new NativeMemory();
            var differences = new List<Difference>();
            tr_error error;
            Status status = tr_diff(a.Pointer, b.Pointer, DifferenceFunction, memory.Handle(differences), &error);
            TreeringException.Check(status, &error);
            return differences;
        }

        /// <summary>Writes the snapshot. A path is replaced atomically.</summary>
        public void Save(Storage storage)
        {
            using var scope = new Scope();
            Save(LendTo(scope), storage, scope);
        }

        /// <summary>Keeps the snapshot for as long as the user, whose callbacks might dispose of it.</summary>
        internal tr_snapshot* LendTo(NativeObject user)
        {
            user.DependOn(this);
            return snapshot;
        }

        internal static void Save(tr_snapshot* snapshot, Storage storage, NativeObject owner)
        {
            tr_file file = storage.ForWriting(owner);
            tr_error error;
            if (tr_snapshot_save(snapshot, &file, &error) != Status.Ok)
            {
                throw owner.Calls.Failure(&error);
            }
        }

        private protected override void Free() => tr_snapshot_destroy(snapshot);

        [MonoPInvokeCallback(typeof(tr_difference_fn))]
        private static byte OnDifference(tr_difference* found, void* user)
        {
            NativeMemory.Target<List<Difference>>(user).Add(new Difference(found));
            return 1;
        }
    }
}
