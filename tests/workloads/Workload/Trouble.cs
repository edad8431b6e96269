using System.Runtime.CompilerServices;

namespace Workload;

/// <summary>Exceptions, contention and bad ways to end.</summary>
static class Trouble
{
    static readonly object gate = new();
    static int thrown;

    /// <summary>Takes three exception types in turn.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void ThrowAndCatch()
    {
        try
        {
            throw (Interlocked.Increment(ref thrown) % 3) switch
            {
                1 => new InvalidOperationException("the order is closed"),
                2 => new FormatException("not a number"),
                _ => (Exception)new TimeoutException("no answer"),
            };
        }
        catch (SystemException)
        {
        }
    }

    public static void ContendForLock()
    {
        var rival = new Thread(() =>
        {
            lock (gate) { }
        });
        long before = Monitor.LockContentionCount;
        lock (gate)
        {
            rival.Start();
            while (Monitor.LockContentionCount == before)
                Thread.Sleep(1);
        }
        rival.Join();
    }

    /// <summary>Returns once every thread is firing events. They go on doing so while the process exits.</summary>
    public static void StartBackgroundLoad(int threads)
    {
        var firing = new CountdownEvent(threads);
        for (int i = 0; i < threads; i++)
        {
            new Thread(() =>
            {
                FireEvents();
                firing.Signal();
                while (true)
                    FireEvents();
            })
            { IsBackground = true }.Start();
        }
        firing.Wait();
    }

    static void FireEvents()
    {
        ThrowAndCatch();
        DynamicCode.EmitUniqueMethod();
    }

    /// <summary>An unhandled exception: the runtime aborts, and sends no exit event.</summary>
    public static void Crash() => throw new InvalidOperationException("crashing as asked");
}
