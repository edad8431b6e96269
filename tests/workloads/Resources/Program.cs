using System.Diagnostics;

namespace Resources;

/// <summary>Uses CPU, threads and memory. Runs the steps of its command line in order.</summary>
static class Program
{
    const int Megabyte = 1_000_000, ArraysPerMegabyte = 1000, ArrayHeader = 24;

    static readonly List<byte[]?> kept = [];
    static volatile object? sink;

    static void Main(string[] steps)
    {
        foreach (string step in steps)
        {
            string[] parts = step.Split(':', 2);
            Run(parts[0], parts.Length > 1 ? int.Parse(parts[1]) : 0);
        }
    }

    static void Run(string step, int amount)
    {
        switch (step)
        {
            case "ready": Console.WriteLine("ready"); break;
            case "wait": Console.ReadLine(); break;
            case "report": Report(); break;
            case "collect": GC.Collect(); break;
            case "background": CollectInBackground(); break;
            case "keep": Keep(amount); break;
            case "thin": Thin(); break;
            case "leak": Leak(amount); break;
            case "churn": Churn(amount); break;
            case "spin": Spin(amount); break;
            case "short-thread": RunThread(() => Spin(amount)).Join(); break;
            case "threads": StartSleepers(amount); break;
            case "write": File.WriteAllBytes("/dev/null", new byte[amount * Megabyte]); break;
            default: throw new ArgumentException($"unknown step {step}");
        }
    }

    static byte[] SmallArray() => new byte[Megabyte / ArraysPerMegabyte - ArrayHeader];

    static void Keep(int megabytes)
    {
        for (int i = 0; i < megabytes * ArraysPerMegabyte; i++)
            kept.Add(SmallArray());
    }

    static void Thin()
    {
        for (int i = 0; i < kept.Count; i += 4)
            kept[i] = null;
    }

    /// <summary>Keeps a little of what it allocates, as a service does, and never asks for a collection.</summary>
    static void Leak(int megabytes)
    {
        for (int i = 0; i < megabytes * ArraysPerMegabyte; i++)
        {
            kept.Add(SmallArray());
            for (int garbage = 0; garbage < 5; garbage++)
                sink = SmallArray();
        }
    }

    /// <summary>Replaces what it keeps, so that old garbage fills whatever room the GC allows.</summary>
    static void Churn(int milliseconds)
    {
        var watch = Stopwatch.StartNew();
        for (int i = 0; watch.ElapsedMilliseconds < milliseconds; i++)
        {
            kept[i % kept.Count] = SmallArray();
            if (i % ArraysPerMegabyte == 0)
                Thread.Sleep(10);
        }
    }

    static void CollectInBackground()
    {
        long before = GC.GetGCMemoryInfo().Index;
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        while (GC.GetGCMemoryInfo() is var last && (last.Index == before || last.Generation != 2))
            Thread.Sleep(5);
    }

    /// <summary>Uses that much CPU time, however long it takes.</summary>
    static void Spin(int milliseconds)
    {
        using var self = Process.GetCurrentProcess();
        TimeSpan until = self.TotalProcessorTime + TimeSpan.FromMilliseconds(milliseconds);
        for (; self.TotalProcessorTime < until; self.Refresh())
            Thread.SpinWait(10_000);
    }

    static Thread RunThread(Action work)
    {
        var thread = new Thread(() => work(), 256 * 1024) { IsBackground = true };
        thread.Start();
        return thread;
    }

    static void StartSleepers(int count)
    {
        for (int i = 0; i < count; i++)
            RunThread(() => Thread.Sleep(Timeout.Infinite));
    }

    static void Report()
    {
        using var self = Process.GetCurrentProcess();
        GCMemoryInfo last = GC.GetGCMemoryInfo();
        Console.WriteLine(FormattableString.Invariant($$"""
            {"cpu_seconds": {{self.TotalProcessorTime.TotalSeconds}}, "working_set": {{Environment.WorkingSet}},
             "heap": {{last.HeapSizeBytes}}, "fragmented": {{last.FragmentedBytes}}, "promoted": {{last.PromotedBytes}},
             "committed": {{last.TotalCommittedBytes}}, "available": {{last.TotalAvailableMemoryBytes}},
             "collections": {{GC.CollectionCount(0)}}}
            """).ReplaceLineEndings(""));
    }
}
