using System.Runtime.InteropServices;

namespace Workload;

/// <summary>Allocation and collection.</summary>
static class Heap
{
    const int Megabyte = 1 << 20;
    const int SmallArrayBytes = 1024;
    const int ArrayHeaderBytes = 24;

    static readonly List<byte[]> retained = new();

    // Storing each array keeps the JIT from removing it or moving it to the stack.
    static volatile byte[]? latest;

    static byte[] SmallArray() => new byte[SmallArrayBytes - ArrayHeaderBytes];

    public static void AllocateMegabyte()
    {
        for (int i = 0; i < Megabyte / SmallArrayBytes; i++)
            latest = SmallArray();
    }

    public static void AllocateLargeMegabyte() => latest = new byte[Megabyte];

    public static void RetainMegabyte()
    {
        for (int i = 0; i < Megabyte / SmallArrayBytes; i++)
            retained.Add(SmallArray());
    }

    public static void Collect() => GC.Collect();

    /// <summary>The collector makes a small heap's collection a blocking one, so retain some megabytes first.</summary>
    public static void CollectInBackground()
    {
        long before = LastFullCollection();
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        while (LastFullCollection() == before)
            Thread.Sleep(5);
    }

    static long LastFullCollection() =>
        Math.Max(GC.GetGCMemoryInfo(GCKind.Background).Index, GC.GetGCMemoryInfo(GCKind.FullBlocking).Index);

    public static void CollectWhilePinned(int count)
    {
        var handles = new GCHandle[count];
        for (int i = 0; i < count; i++)
            handles[i] = GCHandle.Alloc(SmallArray(), GCHandleType.Pinned);
        GC.Collect();
        foreach (GCHandle handle in handles)
            handle.Free();
    }
}
