using System.Diagnostics;

namespace Workload;

/// <summary>Turns command-line words into actions.</summary>
static class Steps
{
    public static List<Action> Parse(string[] words)
    {
        var steps = new List<Action>();
        for (int i = 0; i < words.Length; i++)
        {
            // One action for the pair: moving on to another step would compile that step after the report.
            if (words[i] == "report" && i + 1 < words.Length && words[i + 1] == "wait")
            {
                steps.Add(() => Report.Print(thenWait: true));
                i++;
            }
            else
            {
                steps.Add(Parse(words[i]));
            }
        }
        return steps;
    }

    static Action Parse(string word)
    {
        string[] parts = word.Split(':', 2);
        string argument = parts.Length > 1 ? parts[1] : "";
        return parts[0] switch
        {
            "lambda" => Repeat(DynamicCode.CompileExpression, argument),
            "retain-lambda" => Repeat(DynamicCode.CompileAndKeepExpression, argument),
            "regex" => Repeat(DynamicCode.CompileRegex, argument),
            "xml" => Repeat(DynamicCode.CreateXmlSerializer, argument),
            "emit" => Repeat(DynamicCode.EmitUniqueMethod, argument),
            "invoke" => Repeat(DynamicCode.InvokeByReflection, argument),
            "badil" => Repeat(DynamicCode.EmitInvalidMethod, argument),
            "culprits" => Repeat(Culprits.CompileThreeToOne, argument),
            "spin" => WithNumber(Culprits.SpinBesideSleepers, argument),
            "named" => () => DynamicCode.EmitMethod(argument),
            "unicode" => UnusualText.Emit,

            "generic" => Repeat(OrdinaryCode.InstantiateGeneric, argument),
            "tier" => OrdinaryCode.ClimbTiers,
            "pinvoke" => OrdinaryCode.CallNativeCode,
            "tail" => OrdinaryCode.MakeTailCalls,

            "unload" => Repeat(Loading.LoadRunAndUnload, argument) + Loading.AwaitUnloads,
            "missing" => Repeat(Loading.FailToBind, argument),
            "resolve" => Loading.ResolveWhileCompiling,

            "alloc" => Repeat(Heap.AllocateMegabyte, argument),
            "loh" => Repeat(Heap.AllocateLargeMegabyte, argument),
            "retain" => Repeat(Heap.RetainMegabyte, argument),
            "collect" => Repeat(Heap.Collect, argument),
            "background" => Repeat(Heap.CollectInBackground, argument),
            "pin" => WithNumber(Heap.CollectWhilePinned, argument),

            "throw" => Repeat(Trouble.ThrowAndCatch, argument),
            "contend" => Repeat(Trouble.ContendForLock, argument),
            "starve" => WithNumber(Waiting.StarvePoolWithTasks, argument),
            "starve-asleep" => WithNumber(Waiting.StarvePoolWithSleep, argument),
            "starve-querying" => WithNumber(Waiting.StarvePoolWithQueries, argument),
            "block-one" => WithNumber(Waiting.BlockOneWorker, argument),
            "convoy" => WithNumber(Waiting.ConvoyOnMonitor, argument),
            "convoy-lock" => WithNumber(Waiting.ConvoyOnLock, argument),
            "waits" => Waiting.PrintCounters,
            "exit-under-load" => WithNumber(Trouble.StartBackgroundLoad, argument),
            "crash" => Trouble.Crash,
            "segfault" => Posix.ReadNullPointer,

            "exit" => WithNumber(Environment.Exit, argument),
            "sleep" => WithNumber(Thread.Sleep, argument),
            "ready" => () => Posix.PrintLine("ready"),
            "wait" => Posix.AwaitLine,
            "report" => () => Report.Print(thenWait: false),
            _ => throw new FormatException($"unknown step: {word}"),
        };
    }

    static Action WithNumber(Action<int> action, string argument)
    {
        int number = int.Parse(argument);
        return () => action(number);
    }

    /// <summary>The argument is empty (once), "N" (as fast as possible) or "RATE/s:SECONDS" (evenly paced).</summary>
    static Action Repeat(Action unit, string argument)
    {
        string[] pace = argument.Split("/s:");
        if (pace.Length == 2)
        {
            double rate = double.Parse(pace[0]), seconds = double.Parse(pace[1]);
            return () => RunPaced(unit, rate, (int)Math.Round(rate * seconds));
        }

        int count = argument == "" ? 1 : int.Parse(argument);
        return () =>
        {
            for (int i = 0; i < count; i++)
                unit();
        };
    }

    // A slow machine stretches the storm but never changes its count.
    static void RunPaced(Action unit, double rate, int count)
    {
        var clock = Stopwatch.StartNew();
        for (int done = 1; done <= count; done++)
        {
            unit();
            int aheadMs = (int)(done * 1000.0 / rate - clock.ElapsedMilliseconds);
            if (aheadMs > 0)
                Thread.Sleep(aheadMs);
        }
    }
}
