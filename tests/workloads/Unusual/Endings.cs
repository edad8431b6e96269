using static Unusual.Attempt;

namespace Unusual;

/// <summary>Each of these ends the process, so each needs a run of its own.</summary>
static class Endings
{
    public static string Unhandled() => throw new Exception();

    public static string FailFast()
    {
        Environment.FailFast(null);
        return "survived";
    }

    public static string StackOverflow() => OnStackOf(256, () => Recurse(0).ToString());

    public static string ExitWhileOthersWork()
    {
        var working = new CountdownEvent(4);
        for (int i = 0; i < working.InitialCount; i++)
            new Thread(() => WorkForever(working)).Start();
        working.Wait();
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine(Outcome(() => throw new Exception()));
        Environment.Exit(42);
        return "survived";
    }

    static int Recurse(int depth) => Recurse(depth + 1) + 1;

    static void WorkForever(CountdownEvent working)
    {
        working.Signal();
        while (true)
        {
            Exceptions.CaughtInDynamicMethod();
            GC.KeepAlive(new byte[50_000]);
        }
    }
}
