using System;
using Treering.Native;

namespace Treering
{
    /// <summary>The options of the determinism check.</summary>
    public sealed class CheckOptions
    {
        /// <summary>Goes to the game's MakeSetup and Bot.</summary>
        public ulong Seed { get; set; } = 1;

        /// <summary>Default: 2, or the nearest number that the game takes.</summary>
        public int Seats { get; set; }

        /// <summary>Default: 600, or all of the replay.</summary>
        public ulong Ticks { get; set; }

        /// <summary>Supplies the first state, inputs and commands in place of the seed.</summary>
        public Storage? Replay { get; set; }

        /// <summary>Receives a replay of the straight run.</summary>
        public Storage? Record { get; set; }

        /// <summary>Makes one run's calls of entity systems, which can expose calls that share memory.</summary>
        public WorkerPool? Workers { get; set; }
    }

    /// <summary>A failed determinism check. Its message is a sentence, and its report has the parts.</summary>
    public sealed class CheckException : TreeringException
    {
        internal CheckException(Status status, in CheckReport report, Exception? cause)
            : base(status, report.Message, cause) => Report = report;

        public CheckReport Report { get; }
    }

    /// <summary>The determinism check, for a game's own tests.</summary>
    public static unsafe class Determinism
    {
        /// <summary>
        /// Plays the game straight, on other memory, through snapshot files, and with both kinds of rollback. Throws
        /// <see cref="CheckException"/> at the first system whose result differs, or at a step that fails.
        /// </summary>
        public static void Check(Game game, CheckOptions? options = null)
        {
            options ??= new CheckOptions();
            using Replay? replay = options.Replay == null ? null : Replay.Open(options.Replay);
            using var scope = new Scope();
            var desc = new tr_check_desc
            {
                game = new GameHost(game, scope).Description,
                seed = options.Seed,
                seats = Narrow.Count(options.Seats),
                ticks = options.Ticks,
                replay = replay == null ? null : replay.Pointer,
                record = options.Record?.ForWriting(scope) ?? default,
            };
            desc.jobs_union.jobs = options.Workers == null ? null : options.Workers.LendTo(scope);
            CheckReport report;
            Status status = Api.tr_check(&desc, &report);
            scope.Calls.ThrowDeferred();
            if (status != Status.Ok)
            {
                throw new CheckException(status, report, scope.Calls.TakeCause(report.Message));
            }
        }
    }
}
