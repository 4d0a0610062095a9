using System;
using System.Runtime.CompilerServices;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>
    /// An open replay, and the world that plays it. A snapshot file opens too, as a replay of one tick.
    /// </summary>
    public sealed unsafe class Replay : NativeObject
    {
        private tr_replay* replay;
        private GameHost? host;
        private World? world;

        private Replay()
        {
        }

        /// <summary>The world in which the replay plays. Read and present it freely.</summary>
        public World World
        {
            get
            {
                RequireAlive();
                return world ?? throw new InvalidOperationException("the replay was opened without a game");
            }
        }

        public string GameName => Utf8.Read(Info.game);

        public int GameVersion => (int)Info.game_version;

        public int TickRate => (int)Info.tick_rate;

        public int Seats => (int)Info.seats;

        public ulong FirstTick => Info.first_tick;

        public ulong LastTick => Info.last_tick;

        /// <summary>The file lacks its ending, so it was opened up to its last whole chunk.</summary>
        public bool IsCut => Info.cut != 0;

        /// <summary>How closely the latest seek or verification is known to match the recording.</summary>
        public Fidelity Fidelity => tr_replay_fidelity(Pointer);

        internal tr_replay* Pointer => (tr_replay*)Alive(replay);

        private tr_replay_info Info => tr_replay_get_info(Pointer);

        /// <param name="file">A path, or a stream that stays open as long as the replay.</param>
        /// <param name="game">Plays the replay, which is migrated if need be. Without it there is no world.</param>
        /// <param name="salvage">Opens a damaged replay as far as the damage.</param>
        public static Replay Open(Storage file, Game? game = null, bool salvage = false) =>
            Open(new Replay(), opened => opened.Load(file, game, salvage));

        /// <summary>Finds the first tick at which two replays differ, among the ticks that both have.</summary>
        public static Parting Compare(Replay a, Replay b)
        {
            tr_replay* other = b.Pointer;
            b.Calls.RequireIdle(nameof(Compare));
            b.world?.Invalidate();
            using var scope = new Scope();
            scope.DependOn(b);
            Parting parting;
            a.Leave(tr_replay_compare(a.Enter(), other, &parting));
            return parting;
        }

        /// <summary>Brings the world to any tick. Throws if the game does not reproduce the recording there.</summary>
        public void Seek(ulong tick) => Leave(tr_replay_seek(Enter(), tick));

        /// <summary>
        /// Runs every tick up to this one, by default the last, and throws at the first that differs.
        /// </summary>
        public void Verify(ulong? tick = null)
        {
            ulong last = tick ?? LastTick;
            Leave(tr_replay_verify(Enter(), last));
        }

        /// <summary>Returns the checksum that was recorded for a tick.</summary>
        public ulong ChecksumAt(ulong tick)
        {
            ulong checksum;
            Leave(tr_replay_checksum(Enter(), tick, &checksum));
            return checksum;
        }

        /// <summary>Reads the last whole state at or before a tick.</summary>
        public Snapshot Keyframe(ulong tick)
        {
            tr_snapshot* keyframe = tr_replay_keyframe(Enter(), tick);
            Leave(keyframe != null);
            return new Snapshot(keyframe);
        }

        /// <summary>Copies the current tick into a new world, for the caller to play on and dispose of.</summary>
        public World Branch(int history = 0)
        {
            uint ticks = Narrow.Count(history);
            tr_world* branch = tr_replay_branch(Enter(), ticks);
            Leave(branch != null);
            return host!.Detach(branch);
        }

        private protected override void Free() => tr_replay_close(replay);

        private void Load(Storage file, Game? game, bool salvage)
        {
            host = game == null ? null : new GameHost(game, this);
            var desc = new tr_replay_desc
            {
                file = file.ForReading(this),
                game = host == null ? null : host.Description,
                salvage = Narrow.Flag(salvage),
            };
            tr_error error;
            replay = tr_replay_open(&desc, &error);
            world = replay != null ? host?.Lend(tr_replay_world(replay)) : throw Calls.Failure(&error);
        }

        private tr_replay* Enter([CallerMemberName] string call = "")
        {
            RequireAlive();
            Calls.Enter(call);
            world?.Invalidate();
            return replay;
        }

        private void Leave(Status status) => Leave(status == Status.Ok);

        private void Leave(bool succeeded)
        {
            Calls.Leave();
            if (!succeeded)
            {
                throw Calls.Failure(tr_replay_error(replay));
            }
        }
    }
}
