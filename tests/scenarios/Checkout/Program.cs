// After a first line of input it does a known amount of work, and after a second it compiles without end.
using System.Linq.Expressions;
using System.Runtime.CompilerServices;

static class Program
{
    static void Main()
    {
        Price();
        Console.WriteLine("ready");
        Console.ReadLine();

        int collections = GC.CollectionCount(0);
        for (int i = 0; i < 300; i++)
            Price();
        for (int i = 0; i < 7; i++)
        {
            try { throw new TimeoutException(); }
            catch (TimeoutException) { GC.Collect(); }
        }
        Console.WriteLine(GC.CollectionCount(0) - collections);
        Console.ReadLine();

        for (; ; Thread.Sleep(10))
            Price();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Price()
    {
        Expression<Func<int, int>> rule = amount => amount + 3;
        var compiled = rule.Compile(); // the culprit
        return compiled(1);
    }
}
