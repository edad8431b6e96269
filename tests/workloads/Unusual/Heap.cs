using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Unusual.Attempt;

namespace Unusual;

/// <summary>A verbose GC names pinned, finalized and allocated objects, partly inside its pause.</summary>
static class Heap
{
    sealed class Reviving
    {
        public static Reviving? Revived;
        ~Reviving() => Revived = this;
    }

    public static string FrozenAndNullPins() => CollectWhilePinned(["a literal lives in a frozen segment", null]);
    public static string PinnedHeap() => CollectWhilePinned([GC.AllocateArray<byte>(200_000, pinned: true)]);
    public static string ImpossibleArray() => Outcome(() => GC.KeepAlive(new byte[int.MaxValue]));

    public static string Resurrection()
    {
        Abandon();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        return $"revived {Reviving.Revived != null}";
    }

    public static string NoGcRegion()
    {
        bool started = GC.TryStartNoGCRegion(32_000_000);
        GC.KeepAlive(new byte[1_000_000]);
        return $"{started} {Outcome(GC.EndNoGCRegion)}";
    }

    public static string EveryKindOfCollection()
    {
        GC.AddMemoryPressure(1L << 32);
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        GC.RemoveMemoryPressure(1L << 32);
        return "collected";
    }

    // Last, because the bridge makes the GC terse after it.
    public static string ManyPins() => CollectWhilePinned(Enumerable.Range(0, 20_000).Select(_ => new byte[8]));

    static string CollectWhilePinned(IEnumerable<object?> objects)
    {
        List<GCHandle> pins = objects.Select(target => GCHandle.Alloc(target, GCHandleType.Pinned)).ToList();
        GC.Collect();
        GC.Collect();
        pins.ForEach(pin => pin.Free());
        return $"{pins.Count} pins";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Abandon() => _ = new Reviving();
}

/// <summary>Needs a heap limit. When nothing more fits, the runtime throws an exception that it made beforehand.</summary>
static class FullHeap
{
    sealed record Link(Link? Next, byte[] Load);

    public static string LargeObjects() => Outcome(() => Fill(1_000_000));
    public static string SmallObjects() => Outcome(() => Fill(1000));

    static void Fill(int size)
    {
        for (Link? chain = null; ;)
            chain = new Link(chain, new byte[size]);
    }
}
