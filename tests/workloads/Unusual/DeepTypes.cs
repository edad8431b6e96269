using static Unusual.Attempt;

namespace Unusual;

/// <summary>A type's name is formatted by recursion, on the stack of the thread that uses the type.</summary>
static class DeepTypes
{
    const int SmallStackKilobytes = 256, LargeStackKilobytes = 16 * 1024;
    static readonly int Depth = int.Parse(Environment.GetEnvironmentVariable("NESTING")!);

    sealed class Box<T>;
    sealed class Pair<TFirst, TSecond>;

    struct Cell<T>
    {
        public static string Run() => "ran";
    }

    public static string AllocatedOnSmallStack()
    {
        Type deep = Nest(typeof(Box<>), Depth);
        OnStackOf(LargeStackKilobytes, () => AllocateArrays(deep, length: 1));
        return OnStackOf(SmallStackKilobytes, () => AllocateArrays(deep, length: 50_000));
    }

    public static string LoadedOnSmallStack() =>
        OnStackOf(SmallStackKilobytes, () => Nest(typeof(Box<>), Depth).Name);

    /// <summary>Code is not shared between value types, so the compilation's events carry the whole name.</summary>
    public static string CompiledOnSmallStack()
    {
        var run = Nest(typeof(Cell<>), Depth).GetMethod("Run")!.CreateDelegate<Func<string>>();
        return OnStackOf(SmallStackKilobytes, run);
    }

    /// <summary>The name doubles at each level.</summary>
    public static string DoublingName() => AllocateArrays(Nest(typeof(Pair<,>), 12), length: 50_000);

    static Type Nest(Type generic, int depth)
    {
        Type type = typeof(int);
        for (int i = 0; i < depth; i++)
            type = generic.MakeGenericType(Enumerable.Repeat(type, generic.GetGenericArguments().Length).ToArray());
        return type;
    }

    static string AllocateArrays(Type element, int length) =>
        Enumerable.Range(0, 10).Sum(_ => Array.CreateInstance(element, length).Length).ToString();
}
