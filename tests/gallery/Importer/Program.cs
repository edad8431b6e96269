using System.Diagnostics;
using System.Linq.Expressions;

namespace Importer;

/// <summary>
/// One life of a crash loop: it storms, and fails before its warm-up is over. It is an application of its own, so that
/// its lives are not judged together with Shop's processes.
/// </summary>
static class Program
{
    static int Main()
    {
        var age = Stopwatch.StartNew();
        for (int row = 0; age.Elapsed.TotalSeconds < 110; row++)
        {
            Import(row);
            if (row > 100 * age.Elapsed.TotalSeconds)
                Thread.Sleep(50);
        }
        return 1;
    }

    static void Import(int row)
    {
        Expression<Func<int, int>> conversion = cell => cell + row;
        conversion.Compile()(1); // guilty: short-life
    }
}
