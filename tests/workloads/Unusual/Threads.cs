using System.Diagnostics;
using System.Runtime.InteropServices;
using static Unusual.Attempt;

namespace Unusual;

/// <summary>The tracer shares the process's threads, signals, errno and descriptors.</summary>
static unsafe class Threads
{
    const int BadDescriptor = -1, Hangup = 1;

    public static string SmallestStack() => OnStackOf(128, Work);

    public static string ManyShortThreads() =>
        string.Join(' ', Enumerable.Range(0, 200).Select(_ => OnStackOf(256, Work)).Distinct());

    public static string ThreadOfNativeCode()
    {
        nint thread, result;
        pthread_create(&thread, null, &NativeEntry, null);
        pthread_join(thread, &result);
        return result.ToString();
    }

    public static string OddThreadName() => OnStackOf(256, () =>
    {
        Thread.CurrentThread.Name = "語語語語語語\n\ud800";
        return Work();
    });

    public static string LastErrorSurvivesEvents() => OnStackOf(256, () =>
    {
        close(BadDescriptor);
        Work();
        return Marshal.GetLastPInvokeError().ToString();
    });

    public static string InterruptedWhileContending()
    {
        object gate = new();
        string outcome = "";
        var rival = new Thread(() => outcome = Outcome(() => Monitor.Enter(gate)));
        lock (gate)
        {
            rival.Start();
            SpinWait.SpinUntil(() => rival.ThreadState.HasFlag(System.Threading.ThreadState.WaitSleepJoin));
            rival.Interrupt();
            rival.Join();
        }
        return outcome;
    }

    public static string OwnSignalHandler()
    {
        using var handled = new ManualResetEventSlim();
        using var registration = PosixSignalRegistration.Create(PosixSignal.SIGHUP, context =>
        {
            context.Cancel = true;
            handled.Set();
        });
        kill(Environment.ProcessId, Hangup);
        handled.Wait();
        return "handled";
    }

    /// <summary>A descriptor of the tracer's that a child inherits shows in the listing.</summary>
    public static string DescriptorsOfChild()
    {
        using Process child = Process.Start(new ProcessStartInfo("ls", "/proc/self/fd") { RedirectStandardOutput = true })!;
        string listing = child.StandardOutput.ReadToEnd();
        child.WaitForExit();
        return $"{listing.ReplaceLineEndings(" ")}status {child.ExitCode}";
    }

    static string Work() => Outcome(() => throw new FormatException(new byte[200_000].Length.ToString()));

    [UnmanagedCallersOnly]
    static nint NativeEntry(void* argument) => Work().Length;

    [DllImport("libc", SetLastError = true)] static extern int close(int file);
    [DllImport("libc")] static extern int kill(int pid, int signal);
    [DllImport("libc")] static extern int pthread_join(nint thread, nint* result);

    [DllImport("libc")]
    static extern int pthread_create(nint* thread, void* attributes, delegate* unmanaged<void*, nint> entry, void* argument);
}
