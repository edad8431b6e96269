// Threads that compute, sleep and wait for locks. Usage: Waits.dll STEP... Each step starts threads that run for good.
// It then prints "ready", and exits when its input ends. Tests find a line by the word in the comment at its end.
using System.Diagnostics;
using System.IO.Compression;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Waits;

static class Program
{
    static readonly List<object> Kept = [];

    static void Main(string[] steps)
    {
        foreach (string[] step in steps.Select(step => step.Split(':')))
        {
            int[] numbers = [.. step.Skip(1).Select(int.Parse)];
            switch (step[0])
            {
                case "compute": Repeat(1, () => { Work.Compute(numbers[0]); Thread.Sleep(numbers[1]); }); break;
                case "compress": Repeat(1, () => { Work.Compress(numbers[0]); Thread.Sleep(numbers[1]); }); break;
                case "idle": Repeat(numbers[0], () => Thread.Sleep(Timeout.Infinite)); break;
                case "starve": Repeat(1, () => { Task.Run(Orders.Load); Thread.Sleep(20); }); break;
                case "convoy": Repeat(numbers[0], Locks.Convoy); break;
                case "lock-convoy": Repeat(numbers[0], Locks.LockConvoy()); break;
                case "stuck": Locks.HoldForGood(); Repeat(numbers[0], Locks.Stuck); break;
                case "storm": Repeat(1, () => { Work.Storm(); Thread.Sleep(numbers[0]); }); break;
                case "methods": CompileSmallMethods(numbers[0]); break;
                default: throw new ArgumentException($"unknown step {step[0]}");
            }
        }
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }

    static void Repeat(int threads, Action action)
    {
        for (int i = 0; i < threads; i++)
            new Thread(() => { while (true) action(); }) { IsBackground = true }.Start();
    }

    // The most methods for their size, and so the slowest rundown.
    static void CompileSmallMethods(int count)
    {
        var module = AssemblyBuilder.DefineDynamicAssembly(new("Small"), AssemblyBuilderAccess.Run).DefineDynamicModule("Small");
        for (int done = 0; done < count; done += 100)
        {
            TypeBuilder type = module.DefineType($"Type{done}");
            for (int i = 0; i < 100; i++)
                type.DefineMethod($"Method{i}", MethodAttributes.Public | MethodAttributes.Static).GetILGenerator().Emit(OpCodes.Ret);
            Kept.Add(type);
            foreach (MethodInfo method in type.CreateType().GetMethods().Where(method => method.IsStatic))
                RuntimeHelpers.PrepareMethod(method.MethodHandle);
        }
    }
}

static class Work
{
    static readonly byte[] Text = [.. Enumerable.Range(0, 8192).Select(_ => (byte)Random.Shared.Next(16))];
    static double sum;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Compute(int microseconds)
    {
        for (long start = Stopwatch.GetTimestamp(); Stopwatch.GetElapsedTime(start).TotalMicroseconds < microseconds;)
            for (int i = 0; i < 2000; i++)
                sum += Math.Sqrt(i);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Compress(int microseconds)
    {
        using var stream = new DeflateStream(Stream.Null, CompressionLevel.SmallestSize);
        for (long start = Stopwatch.GetTimestamp(); Stopwatch.GetElapsedTime(start).TotalMicroseconds < microseconds;)
            stream.Write(Text);
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)] // compiled once only
    public static void Storm()
    {
        var lambda = Expression.Lambda<Func<int>>(Expression.Constant(Random.Shared.Next()));
        Func<int> compiled = lambda.Compile(); // storm
        sum += compiled();
    }
}

static class Orders
{
    static long total;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Load()
    {
        Interlocked.Increment(ref total);
        Task<int> fetching = Fetch();
        int amount = fetching.Result; // starve
        Interlocked.Add(ref total, amount);
    }

    static async Task<int> Fetch()
    {
        await Task.Delay(2000);
        return 1;
    }
}

static class Locks
{
    static readonly object Gate = new(), Held = new();
    static long turns;

    public static void HoldForGood() => Monitor.Enter(Held);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Convoy()
    {
        Interlocked.Increment(ref turns);
        lock (Gate) // convoy
            Thread.Sleep(10);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Stuck()
    {
        Interlocked.Increment(ref turns);
        lock (Held) // stuck
            turns++;
    }

    // System.Threading.Lock came with .NET 9, and this is built for 8.
    public static Action LockConvoy()
    {
        object gate = Activator.CreateInstance(Type.GetType("System.Threading.Lock", throwOnError: true)!)!;
        Action Bind(string name) => gate.GetType().GetMethod(name)!.CreateDelegate<Action>(gate);
        Action enter = Bind("Enter"), exit = Bind("Exit");
        return () => TakeTurn(enter, exit);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void TakeTurn(Action enter, Action exit)
    {
        enter();
        Thread.Sleep(10);
        exit();
    }
}
