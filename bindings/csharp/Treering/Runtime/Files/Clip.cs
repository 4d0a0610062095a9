using System;
using System.Runtime.CompilerServices;
using Treering.Native;
using static Treering.Native.Api;

namespace Treering
{
    /// <summary>What a client has shown, to be played again, as for a kill-cam. No system runs when it plays.</summary>
    public sealed unsafe class Clip : NativeObject
    {
        private tr_clip* clip;
        private World? world;

        private Clip()
        {
        }

        /// <summary>The world that shows the clip. Present and draw it as you do a client's.</summary>
        public World World
        {
            get
            {
                RequireAlive();
                return world!;
            }
        }

        /// <summary>The seat whose client showed the frames.</summary>
        public int Seat => tr_clip_seat(Pointer);

        public TimeSpan Duration => Narrow.Time(tr_clip_duration(Pointer));

        private tr_clip* Pointer => (tr_clip*)Alive(clip);

        /// <summary>Copies the frames that a client has kept since its <see cref="Client.KeepFrames"/>.</summary>
        public static Clip Open(Client client, Game game) => Open(new Clip(), opened =>
        {
            // The game's Define runs meanwhile, and could dispose of the client.
            using var scope = new Scope();
            scope.DependOn(client);
            opened.Load(game, new tr_clip_desc { client = client.Pointer });
        });

        /// <summary>Reads what <see cref="Save"/> wrote.</summary>
        public static Clip Open(Storage file, Game game) =>
            Open(new Clip(), opened => opened.Load(game, new tr_clip_desc { file = file.ForReading(opened) }));

        /// <summary>Brings the world to a time in the clip. Going forward by up to a second gives effects.</summary>
        public void Seek(TimeSpan time)
        {
            ulong nanoseconds = Narrow.Nanoseconds(time);
            Leave(tr_clip_seek(Enter(), nanoseconds));
        }

        /// <summary>Writes the clip. A path is replaced atomically.</summary>
        public void Save(Storage storage)
        {
            RequireAlive();
            tr_file file = storage.ForWriting(this);
            Leave(tr_clip_save(Enter(), &file));
        }

        private protected override void Free() => tr_clip_close(clip);

        private void Load(Game game, tr_clip_desc desc)
        {
            var host = new GameHost(game, this);
            desc.game = host.Description;
            tr_error error;
            clip = tr_clip_open(&desc, &error);
            world = clip != null ? host.Lend(tr_clip_world(clip)) : throw Calls.Failure(&error);
        }

        private tr_clip* Enter([CallerMemberName] string call = "")
        {
            RequireAlive();
            Calls.Enter(call);
            world!.Invalidate();
            return clip;
        }

        private void Leave(Status status)
        {
            Calls.Leave();
            if (status != Status.Ok)
            {
                throw Calls.Failure(tr_clip_error(clip));
            }
        }
    }
}
