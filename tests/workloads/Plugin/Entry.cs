namespace Plugin;

/// <summary>A few methods, so that each load of this assembly has something to compile.</summary>
public static class Entry
{
    public static int Run(int seed) => Mix(seed) + Sum(seed % 8);

    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    static int Mix(int value) => value * 31 ^ value >> 3;

    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    static int Sum(int count) => count * (count + 1) / 2;
}
