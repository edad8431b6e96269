using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Workload;

/// <summary>A starved thread pool and lock convoys, each for a number of milliseconds.</summary>
static class Waiting
{
    const int QueuedItems = 140;
    const int ConvoyThreads = 8;

    static readonly object ledger = new();

    /// <summary>Sync over async. The pool sees that its workers are blocked, and grows ever more slowly.</summary>
    public static void StarvePoolWithTasks(int milliseconds) => KeepQueueFull(BlockOnPriceLookup, milliseconds);

    /// <summary>The pool sees only that no work is taken.</summary>
    public static void StarvePoolWithSleep(int milliseconds) => KeepQueueFull(SleepOnPoolThread, milliseconds);

    /// <summary>Work is taken all the time, so the pool sees only that more workers finish more of it.</summary>
    public static void StarvePoolWithQueries(int milliseconds) => KeepQueueFull(QueryOnPoolThread, milliseconds);

    /// <summary>One worker at a time waits for a task, which delays no other work.</summary>
    public static void BlockOneWorker(int milliseconds)
    {
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < milliseconds; Thread.Sleep(50))
            Task.Run(() => Task.Delay(50).Wait()).Wait();
    }

    public static void ConvoyOnMonitor(int milliseconds) => RunConvoy(UpdateLedgerUnderMonitor, milliseconds);

    /// <summary>Needs .NET 9. The program is built for 8, which has no System.Threading.Lock.</summary>
    public static void ConvoyOnLock(int milliseconds)
    {
        object gate = Activator.CreateInstance(Type.GetType("System.Threading.Lock", throwOnError: true)!)!;
        Action enter = gate.GetType().GetMethod("Enter")!.CreateDelegate<Action>(gate);
        Action exit = gate.GetType().GetMethod("Exit")!.CreateDelegate<Action>(gate);
        RunConvoy(() => UpdateLedgerUnderLock(enter, exit), milliseconds);
    }

    public static void PrintCounters() =>
        Posix.PrintLine($"{{\"workers\": {ThreadPool.ThreadCount}, \"lock_contentions\": {Monitor.LockContentionCount}}}");

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void BlockOnPriceLookup(CancellationToken stop) => _ = LookUpPriceAsync(stop).Result;

    static async Task<int> LookUpPriceAsync(CancellationToken stop)
    {
        await Task.Delay(stop.IsCancellationRequested ? 0 : 1000);
        return 42;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SleepOnPoolThread(CancellationToken stop)
    {
        while (!stop.IsCancellationRequested)
            Thread.Sleep(50);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void QueryOnPoolThread(CancellationToken stop)
    {
        if (!stop.IsCancellationRequested)
            Thread.Sleep(100);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void UpdateLedgerUnderMonitor()
    {
        lock (ledger)
            Thread.Sleep(2);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void UpdateLedgerUnderLock(Action enter, Action exit)
    {
        enter();
        Thread.Sleep(2);
        exit();
    }

    static void KeepQueueFull(Action<CancellationToken> work, int milliseconds)
    {
        var stop = new CancellationTokenSource();
        int unfinished = 0;
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < milliseconds; Thread.Sleep(20))
        {
            for (long queued = ThreadPool.PendingWorkItemCount; queued < QueuedItems; queued++)
            {
                Interlocked.Increment(ref unfinished);
                ThreadPool.QueueUserWorkItem(_ =>
                {
                    work(stop.Token);
                    Interlocked.Decrement(ref unfinished);
                });
            }
        }
        stop.Cancel();
        while (Volatile.Read(ref unfinished) > 0)
            Thread.Sleep(20);
    }

    static void RunConvoy(Action update, int milliseconds)
    {
        var clock = Stopwatch.StartNew();
        var threads = new List<Thread>();
        for (int i = 0; i < ConvoyThreads; i++)
        {
            threads.Add(new Thread(() =>
            {
                // The pause lets a waiting thread have its turn.
                for (; clock.ElapsedMilliseconds < milliseconds; Thread.Sleep(1))
                    update();
            }));
            threads[i].Start();
        }
        threads.ForEach(thread => thread.Join());
    }
}
