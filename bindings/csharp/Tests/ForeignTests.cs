using System;
using System.Collections.Generic;
using System.Linq;
using Treering;
using static Tests.Expect;

namespace Tests
{
    internal static class ForeignTests
    {
        private static readonly Game<Amount> Game = new("g", world =>
        {
            world.RegisterForeign(new Log());
            world.AddSystem("log",
                w => w.WriteForeign<Log>().Bytes.AddRange(Enumerable.Repeat((byte)w.Input<Amount>(1).Value, 100)),
                new() { ReadsInput = true, Writes = { typeof(Log) } });
        });

        public static void AnObjectIsRolledBackAndChecked()
        {
            using World world = World.Start(Game, new MatchOptions(), history: 4);
            world.Step(new Amount { Value = 1 });
            world.Step(new Amount { Value = 2 });
            world.RollBack<Amount>(1, new[] { new Amount { Value = 3 } });
            List<byte> bytes = world.ReadForeign<Log>().Bytes;
            Equal((200, 1, 3), (bytes.Count, (int)bytes[0], (int)bytes[^1]));
            Determinism.Check(Game, new CheckOptions { Ticks = 60 });
        }

        public static void AnExceptionInSaveUndoesTheStep()
        {
            using World world = World.Start(Game, new MatchOptions(), history: 4);
            world.Step();
            ulong before = world.Checksum();
            Log log = world.ReadForeign<Log>();
            log.Limit = 150;
            Throws<OverflowException>(world.Step);
            Equal((1UL, before, 100), (world.Now, world.Checksum(), log.Bytes.Count));
        }

        public static void AnExceptionInLoadComesOutOfTheCall()
        {
            using World world = World.Start(Game, new MatchOptions(), history: 4);
            world.Step();
            using Snapshot snapshot = world.TakeSnapshot();
            using World other = World.Start(Game, new MatchOptions());
            other.ReadForeign<Log>().Limit = 50;
            Throws<OverflowException>(() => other.Load(snapshot));
            Equal(0UL, other.Now);
        }

        private sealed class Log : IForeignState
        {
            public List<byte> Bytes { get; private set; } = new();

            public int Limit { get; set; } = int.MaxValue;

            public int Save(Span<byte> bytes)
            {
                Bytes.ToArray().AsSpan().TryCopyTo(bytes);
                return Bytes.Count <= Limit ? Bytes.Count : throw new OverflowException();
            }

            public bool Load(ReadOnlySpan<byte> bytes)
            {
                Bytes = bytes.Length <= Limit ? bytes.ToArray().ToList() : throw new OverflowException();
                return true;
            }
        }
    }
}
