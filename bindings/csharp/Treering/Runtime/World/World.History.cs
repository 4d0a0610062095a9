using System;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    public sealed unsafe partial class World
    {
        private bool recording;

        /// <summary>The oldest tick that the history holds.</summary>
        public ulong OldestTick => tr_oldest_tick(Pointer);

        /// <summary>The latest confirmed tick. Nothing can go back to before it.</summary>
        public ulong FinalTick => tr_final_tick(Pointer);

        /// <summary>
        /// Makes every tick up to this one final, which confirms its effects and routes its messages.
        /// </summary>
        public void MakeFinal(ulong tick) => Check(Leave(tr_finalize(Enter(), tick)));

        /// <summary>Takes the whole world and its clock back to a tick, and discards the later ones.</summary>
        public void Rewind(ulong tick) => Check(Leave(tr_rewind(Enter(), tick)));

        /// <summary>
        /// Goes back to the last tick that was right, and re-runs the later ones. <paramref name="inputs"/> has the
        /// right inputs of all seats for each of those ticks, end to end.
        /// </summary>
        public void RollBack<TInput>(ulong tick, ReadOnlySpan<TInput> inputs) where TInput : struct
        {
            fixed (byte* bytes = InputBytes(inputs, Now - Math.Min(tick, Now)))
            {
                var desc = new tr_rollback_desc { tick = tick, inputs = bytes };
                Check(Leave(tr_roll_back(Enter(), &desc)));
            }
        }

        /// <summary>Makes every rollback re-run everything. The results are the same, so it is for comparing.</summary>
        public void SetFullRollbacks(bool full) => Check(tr_set_full_rollbacks(Pointer, Narrow.Flag(full)));

        /// <summary>Gives the nodes of these types the values that they had at a tick. All else stays.</summary>
        public void Restore(ulong tick, params Type[] types)
        {
            TypeHandle_array128 list = default;
            List(types, &list);
            Check(tr_restore(Edit(), tick, (TypeHandle*)&list, (nuint)types.Length));
        }

        /// <summary>Returns what <see cref="Read"/> gave at an earlier tick, even for a node that is gone.</summary>
        public T ReadAt<T>(Id node, ulong tick) where T : struct =>
            Layout<T>.At(Found(tr_read_at(Pointer, node, TypeOf<T>(), tick)));

        /// <summary>Returns a seat's input with which a tick was produced.</summary>
        public TInput InputAt<TInput>(int seat, ulong tick) where TInput : struct =>
            InputFrom<TInput>(tr_input_at(Pointer, Narrow.Seat(seat), tick));

        /// <summary>Returns the checksum of the whole world at a tick, by default the current one.</summary>
        public ulong Checksum(ulong? tick = null)
        {
            ulong checksum;
            Check(tr_checksum(Pointer, tick ?? Now, &checksum));
            return checksum;
        }

        /// <summary>Returns the checksum of one type at a tick, by default the current one.</summary>
        public ulong Checksum<T>(ulong? tick = null) where T : struct
        {
            ulong checksum;
            Check(tr_type_checksum(Pointer, TypeOf<T>(), tick ?? Now, &checksum));
            return checksum;
        }

        /// <summary>Copies the state of a tick, by default the current one: all of it, or only these types.</summary>
        public Snapshot TakeSnapshot(ulong? tick = null, params Type[] types)
        {
            TypeHandle_array128 list = default;
            List(types, &list);
            tr_snapshot* taken = tr_snapshot_take(Pointer, tick ?? Now, (TypeHandle*)&list, (nuint)types.Length);
            if (taken == null)
            {
                Require(false);
            }
            return new Snapshot(taken);
        }

        /// <summary>
        /// Makes the world what the snapshot holds, or gives only these types their values back. A snapshot of an
        /// earlier version of the game is migrated.
        /// </summary>
        public void Load(Snapshot snapshot, params Type[] types)
        {
            TypeHandle_array128 list = default;
            List(types, &list);
            _ = Pointer;
            using var scope = new Scope();
            tr_snapshot* source = snapshot.LendTo(scope);
            Check(Leave(tr_snapshot_load(Enter(), source, (TypeHandle*)&list, (nuint)types.Length)));
        }

        /// <summary>Starts recording a replay. An existing file at the path is renamed, not overwritten.</summary>
        /// <param name="file">A path, or a stream that stays open until the recording ends.</param>
        /// <param name="keyframeInterval">Ticks between whole states, which a seek starts from. Default 1800.</param>
        public void StartRecording(Storage file, int keyframeInterval = 0)
        {
            Calls.RequireIdle(nameof(StartRecording));
            tr_world* world = Edit();
            var desc = new tr_record_desc
            {
                file = file.ForWriting(this),
                keyframe_interval = Narrow.Count(keyframeInterval),
            };
            Check(tr_record_start(world, &desc));
            recording = true;
        }

        /// <summary>Throws the recording's first failure to write, if there was one. That never stops play.</summary>
        public void CheckRecording() => Check(tr_record_status(Pointer));

        /// <summary>Finishes the replay, and throws the first failure of the whole recording.</summary>
        public void StopRecording()
        {
            Calls.RequireIdle(nameof(StopRecording));
            recording = false;
            Check(tr_record_stop(Edit()));
        }
    }
}
