using System.Diagnostics;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Text;

namespace Workload;

/// <summary>
/// Prints the process's own counters as a line of JSON, in such a way that they stay true afterwards: the whole path
/// is rehearsed until all of it has reached its last tier, and nothing is allocated once the counters are read.
/// </summary>
static unsafe class Report
{
    const MethodImplOptions CompiledOnce = MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining;

    // A round that only starts call counting compiles nothing, so one unchanged round proves too little.
    const int UnchangedRoundsNeeded = 2;
    const int RoomForCounters = 1024;

    struct Counters
    {
        public long Assemblies, AllocatedBytes, Gen0, Gen1, Gen2, PauseNs;
        public long Exceptions, Contentions, IlBytes, JitNs, JitCount, MonotonicNs;
    }

    static string scenario = "";
    static long firstChanceExceptions;

    public static void Begin(string steps)
    {
        scenario = steps;
        AppDomain.CurrentDomain.FirstChanceException += (_, _) => Interlocked.Increment(ref firstChanceExceptions);
    }

    [MethodImpl(CompiledOnce)]
    public static void Print(bool thenWait)
    {
        byte[] line = Opening();
        int openingBytes = line.Length;
        Array.Resize(ref line, openingBytes + RoomForCounters);

        Counters now = default;
        for (int unchangedRounds = 0; unchangedRounds < UnchangedRoundsNeeded;)
        {
            for (int call = 0; call < Settling.CallsThatPromote; call++)
            {
                GC.WaitForPendingFinalizers();
                Write(Posix.NoFile, line, openingBytes, Read());
                Posix.SkipLine(Posix.NoFile);
            }
            Settling.AwaitIdleRuntime();

            Counters before = now;
            now = Read();
            bool unchanged = now.JitCount == before.JitCount && now.Gen0 == before.Gen0 &&
                             now.PauseNs == before.PauseNs && now.Assemblies == before.Assemblies;
            unchangedRounds = unchanged ? unchangedRounds + 1 : 0;
        }

        Write(Posix.StandardOutput, line, openingBytes, now);
        Posix.SkipLine(thenWait ? Posix.StandardInput : Posix.NoFile);
    }

    static byte[] Opening()
    {
        var json = new StringBuilder("{\"scenario\": \"");
        foreach (char c in scenario)
            json.Append(c is < ' ' or > '~' or '"' or '\\' ? $"\\u{(int)c:x4}" : c.ToString());
        json.Append($"\", \"runtime\": \"{Environment.Version}\", \"pid\": {Environment.ProcessId}");
        return Encoding.ASCII.GetBytes(json.ToString());
    }

    [MethodImpl(CompiledOnce)]
    static Counters Read() => new()
    {
        // First, because it allocates and so may cause a collection.
        Assemblies = AppDomain.CurrentDomain.GetAssemblies().Length,
        AllocatedBytes = GC.GetTotalAllocatedBytes(),
        Gen0 = GC.CollectionCount(0),
        Gen1 = GC.CollectionCount(1),
        Gen2 = GC.CollectionCount(2),
        PauseNs = GC.GetTotalPauseDuration().Ticks * TimeSpan.NanosecondsPerTick,
        Exceptions = firstChanceExceptions,
        Contentions = Monitor.LockContentionCount,
        IlBytes = JitInfo.GetCompiledILBytes(),
        JitNs = JitInfo.GetCompilationTime().Ticks * TimeSpan.NanosecondsPerTick,
        JitCount = JitInfo.GetCompiledMethodCount(),
        // On Linux this is CLOCK_MONOTONIC in nanoseconds, the clock of the trace.
        MonotonicNs = Stopwatch.GetTimestamp(),
    };

    [MethodImpl(CompiledOnce)]
    static void Write(int file, byte[] line, int openingBytes, in Counters counters)
    {
        fixed (byte* start = line)
        {
            byte* end = start + openingBytes;
            Append(ref end, "monotonic_ns"u8, counters.MonotonicNs);
            Append(ref end, "jit_count"u8, counters.JitCount);
            Append(ref end, "il_bytes"u8, counters.IlBytes);
            Append(ref end, "jit_ns"u8, counters.JitNs);
            Append(ref end, "collection_count_0"u8, counters.Gen0);
            Append(ref end, "collection_count_1"u8, counters.Gen1);
            Append(ref end, "collection_count_2"u8, counters.Gen2);
            Append(ref end, "pause_ns"u8, counters.PauseNs);
            Append(ref end, "allocated_bytes"u8, counters.AllocatedBytes);
            Append(ref end, "assemblies"u8, counters.Assemblies);
            Append(ref end, "first_chance_exceptions"u8, counters.Exceptions);
            Append(ref end, "lock_contentions"u8, counters.Contentions);
            Append(ref end, "}\n"u8);
            Posix.write(file, start, (nint)(end - start));
        }
    }

    [MethodImpl(CompiledOnce)]
    static void Append(ref byte* end, ReadOnlySpan<byte> key, long value)
    {
        Append(ref end, ", \""u8);
        Append(ref end, key);
        Append(ref end, "\": "u8);

        long place = 1;
        while (value / place >= 10)
            place *= 10;
        for (; place > 0; place /= 10)
            *end++ = (byte)('0' + value / place % 10);
    }

    [MethodImpl(CompiledOnce)]
    static void Append(ref byte* end, ReadOnlySpan<byte> text)
    {
        foreach (byte next in text)
            *end++ = next;
    }
}
