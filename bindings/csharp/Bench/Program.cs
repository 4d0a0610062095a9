// Times frame-move in C# against the same in C, with the C harness, and prints the figures as JSON.
using System;
using System.Runtime.InteropServices;

namespace Bench
{
    internal static unsafe class Program
    {
        private const string Harness = "bench_frame";
        private const int Units = 100_000, FramesPerBatch = 20, WorkMove = 3;

        private static Forest? forest;
        private static int frames;
        private static long allocated;

        private static int Main()
        {
            using Forest csharp = forest = new Forest(Units);
            uint* workload = stackalloc uint[] { WorkMove, Units, 0 };
            void* c = forest_create(workload, null);
            IntPtr harness = NativeLibrary.Load(Harness, typeof(Program).Assembly, null);
            IntPtr cFrame = NativeLibrary.GetExport(harness, "forest_frame");
            IntPtr csharpFrame = (IntPtr)(delegate* unmanaged<void*, void>)&Frame;
            Result result = bench_compare_cost(new Side(cFrame, c), new Side(csharpFrame, null), FramesPerBatch);
            if (forest_checksum(c) != csharp.Checksum || allocated != 0)
            {
                Console.Error.WriteLine(allocated != 0
                    ? $"bench: the warm frames in C# allocated {allocated} bytes"
                    : "bench: the two sides ended with different checksums");
                return 1;
            }
            Console.WriteLine(FormattableString.Invariant(
                $"{{\"c\": {result.Baseline}, \"csharp\": {result.Treering}, \"value\": {result.Value}}}"));
            return 0;
        }

        [UnmanagedCallersOnly]
        private static void Frame(void* state)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            forest!.Frame();
            // The harness's first batch is its warm-up.
            allocated += ++frames > FramesPerBatch ? GC.GetAllocatedBytesForCurrentThread() - before : 0;
        }

        [DllImport(Harness)]
        private static extern void* forest_create(uint* workload, void* allocator);

        [DllImport(Harness)]
        private static extern ulong forest_checksum(void* forest);

        [DllImport(Harness)]
        private static extern Result bench_compare_cost(Side baseline, Side treering, uint runsPerBatch);

        // These two are bench_side and bench_result, of bench/bench.h.
        [StructLayout(LayoutKind.Sequential)]
        private readonly struct Side
        {
            public readonly IntPtr Run, State;

            public Side(IntPtr run, void* state) => (Run, State) = (run, (IntPtr)state);
        }

        [StructLayout(LayoutKind.Sequential)]
        private readonly struct Result
        {
            public readonly double Baseline, Treering, Value, WireBytes;
            public readonly IntPtr Skipped;
        }
    }
}
