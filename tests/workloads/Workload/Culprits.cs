using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Workload;

/// <summary>Work whose share in a capture of call stacks is known.</summary>
static class Culprits
{
    /// <summary>Four expressions, three of them from one method.</summary>
    public static void CompileThreeToOne()
    {
        for (int i = 0; i < 3; i++)
            Major();
        Minor();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Major() => DynamicCode.AddConstant().Compile()(1) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Minor() => DynamicCode.AddConstant().Compile()(2) + 1;

    /// <summary>One thread computes while three others sleep.</summary>
    public static void SpinBesideSleepers(int milliseconds)
    {
        for (int i = 0; i < 3; i++)
            new Thread(() => Doze(milliseconds)) { IsBackground = true }.Start();
        var clock = Stopwatch.StartNew();
        while (clock.ElapsedMilliseconds < milliseconds)
            Spin();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Doze(int milliseconds) => Thread.Sleep(milliseconds);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Spin()
    {
        long sum = 0;
        for (int i = 1; i < 1_000_000; i++)
            sum += sum % i + i;
        return sum;
    }
}
