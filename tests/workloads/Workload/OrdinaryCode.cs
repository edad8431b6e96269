using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Workload;

/// <summary>Compilations of methods that have metadata: generics, tiers, stubs and tail calls.</summary>
static class OrdinaryCode
{
    struct Zero<T>;
    struct One<T>;

    static class Holder<T>
    {
        public static int Size() => Unsafe.SizeOf<T>();
    }

    static int instantiations;

    /// <summary>Value types share no code, so spelling a counter's bits as a type compiles a new method.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void InstantiateGeneric()
    {
        Type argument = typeof(int);
        for (int bits = ++instantiations; bits > 0; bits >>= 1)
            argument = (bits % 2 == 0 ? typeof(Zero<>) : typeof(One<>)).MakeGenericType(argument);
        typeof(Holder<>).MakeGenericType(argument).GetMethod("Size")!.CreateDelegate<Func<int>>()();
    }

    /// <summary>Yields tier 0, on-stack replacement, both instrumented tiers, tier 1 and minimal optimisation.</summary>
    public static void ClimbTiers()
    {
        LongLoop();
        NeverOptimized();
        CallUntilOptimized(() => Hot(Environment.TickCount));
    }

    /// <summary>Tail calls are only considered in optimised code, hence the attribute on both callers.</summary>
    public static void MakeTailCalls() => _ = TailCall(3) + RefusedTailCall(3);

    static void CallUntilOptimized(Action action)
    {
        // A round for each promotion: counting starts, then the instrumented tier, then tier 1.
        for (int round = 0; round < 4; round++)
        {
            for (int call = 0; call < Settling.CallsThatPromote; call++)
                action();
            Settling.AwaitIdleRuntime();
        }
    }

    static long LongLoop()
    {
        long sum = 0;
        for (int i = 0; i < 1_000_000; i++)
            sum += i % 7;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoOptimization | MethodImplOptions.NoInlining)]
    static int NeverOptimized() => 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Hot(int value) => value.ToString().Length;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static int TailCall(int value) => value <= 0 ? Hot(value) : TailCall(value - 1);

    // The callee reads this frame, so the frame has to stay.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static int RefusedTailCall(int value) => Read(ref value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Read(ref int value) => value;

    /// <summary>Marshalling the string needs a generated stub.</summary>
    public static void CallNativeCode() => _ = strlen("clrwatch");

    [DllImport("libc", CharSet = CharSet.Ansi)]
    static extern nuint strlen(string text);
}
