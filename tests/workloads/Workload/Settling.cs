using System.Runtime.CompilerServices;

namespace Workload;

/// <summary>
/// Tells from /proc when the runtime's own threads have finished. The tiering thread exists for as long as any
/// promotion is pending, and then for DOTNET_TC_BackgroundWorkerTimeoutMs (4 s unless set).
/// </summary>
static unsafe class Settling
{
    /// <summary>Above the 30 calls after which the runtime promotes a method.</summary>
    public const int CallsThatPromote = 50;

    const int IdleLooksNeeded = 4;
    const uint MicrosecondsBetweenLooks = 5000;
    const int StatBytes = 64;

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    public static void AwaitIdleRuntime()
    {
        // One look is too few, since a background collection sleeps now and then.
        for (int idleLooks = 0; idleLooks < IdleLooksNeeded; idleLooks = AnyThreadBusy() ? 0 : idleLooks + 1)
            Posix.usleep(MicrosecondsBetweenLooks);
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static bool AnyThreadBusy()
    {
        void* threads;
        fixed (byte* path = "/proc/self/task"u8)
            threads = Posix.opendir(path);

        bool busy = false;
        for (byte* entry; !busy && (entry = Posix.readdir(threads)) != null;)
        {
            byte* id = entry + Posix.EntryNameOffset;
            busy = *id != '.' && IsBusy(Posix.dirfd(threads), id);
        }
        Posix.closedir(threads);
        return busy;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static bool IsBusy(int threads, byte* id)
    {
        byte* stat = stackalloc byte[StatBytes];
        int folder = Posix.openat(threads, id, 0), file;
        fixed (byte* name = "stat"u8)
            file = Posix.openat(folder, name, 0);
        nint size = Posix.read(file, stat, StatBytes - 1);
        Posix.close(file);
        Posix.close(folder);
        if (size <= 0)
            return false;

        // The line begins "ID (NAME) STATE".
        while (*stat != '(')
            stat++;
        return StartsWith(stat, "(.NET Tiered"u8) ||
               (StartsWith(stat, "(.NET BGC)"u8) && !StartsWith(stat, "(.NET BGC) S"u8)) ||
               (StartsWith(stat, "(.NET Finalizer)"u8) && !StartsWith(stat, "(.NET Finalizer) S"u8));
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static bool StartsWith(byte* text, ReadOnlySpan<byte> prefix)
    {
        for (int i = 0; i < prefix.Length; i++)
        {
            if (text[i] != prefix[i])
                return false;
        }
        return true;
    }
}
