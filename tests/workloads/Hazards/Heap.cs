using System.Runtime.InteropServices;

namespace Hazards;

/// <summary>What makes a verbose collector slow: pinned objects, and objects whose type has a long name.</summary>
static class Heap
{
    const int ThreadCpuClock = 3;
    const int ArraysPerMegabyte = 128, ArrayBytes = 8192;

    static readonly Stack<GCHandle> pinned = new();
    static readonly List<byte[]> retained = new();

    // Storing each array keeps the JIT from removing it.
    static volatile Array? latest;

    sealed class Pair<TFirst, TSecond>
    {
    }

    /// <summary>Pins new objects or frees the newest, until so many are pinned.</summary>
    public static void KeepPinned(int count)
    {
        while (pinned.Count < count)
            pinned.Push(GCHandle.Alloc(new byte[16], GCHandleType.Pinned));
        while (pinned.Count > count)
            pinned.Pop().Free();
    }

    public static void AddWeakHandles(int count)
    {
        for (int i = 0; i < count; i++)
            GCHandle.Alloc(pinned, GCHandleType.Weak);
    }

    public static void Collect(int generation, int count)
    {
        for (int i = 0; i < count; i++)
            GC.Collect(generation);
    }

    /// <summary>The collector makes a small heap's collection a blocking one, so this retains 40 MB first.</summary>
    public static void CollectInBackground(int count)
    {
        while (retained.Count < 40 * ArraysPerMegabyte)
            retained.Add(new byte[ArrayBytes]);
        for (int i = 0; i < count; i++)
        {
            long before = LastFullCollection();
            GC.Collect(2, GCCollectionMode.Forced, blocking: false);
            while (LastFullCollection() == before)
                Thread.Sleep(5);
        }
    }

    static long LastFullCollection() =>
        Math.Max(GC.GetGCMemoryInfo(GCKind.Background).Index, GC.GetGCMemoryInfo(GCKind.FullBlocking).Index);

    /// <summary>The workstation collector runs on the calling thread, so that thread's CPU time is the pause.</summary>
    public static long MedianCollectionNanoseconds(int count)
    {
        var times = new long[count];
        for (int i = 0; i < count; i++)
        {
            long before = ThreadNanoseconds();
            GC.Collect();
            times[i] = ThreadNanoseconds() - before;
        }
        Array.Sort(times);
        return times[count / 2];
    }

    /// <summary>Each level doubles the length of the name.</summary>
    public static Type NestedPair(int depth)
    {
        Type type = typeof(int);
        for (int i = 0; i < depth; i++)
            type = typeof(Pair<,>).MakeGenericType(type, type);
        return type;
    }

    /// <summary>A name that is deep, but not long.</summary>
    public static Type NestedList(int depth)
    {
        Type type = typeof(int);
        for (int i = 0; i < depth; i++)
            type = typeof(List<>).MakeGenericType(type);
        return type;
    }

    public static void AllocateMegabytes(Type element, int megabytes)
    {
        int length = element == typeof(byte) ? ArrayBytes : ArrayBytes / IntPtr.Size;
        for (int i = 0; i < megabytes * ArraysPerMegabyte; i++)
            latest = Array.CreateInstance(element, length);
    }

    static long ThreadNanoseconds()
    {
        var secondsAndNanoseconds = new long[2];
        clock_gettime(ThreadCpuClock, secondsAndNanoseconds);
        return secondsAndNanoseconds[0] * 1_000_000_000 + secondsAndNanoseconds[1];
    }

    [DllImport("libc")] static extern int clock_gettime(int clock, [Out] long[] time);
}
