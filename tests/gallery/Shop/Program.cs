using System.Diagnostics;

namespace Shop;

/// <summary>Runs one case of the gallery until it is stopped. Usage: Shop CASE WORK-FOLDER</summary>
static class Program
{
    // A little past the age at which JitStorm stops excusing a warm-up.
    static readonly TimeSpan Late = TimeSpan.FromSeconds(125);

    static void Main(string[] words)
    {
        string name = words[0], folder = words[1];
        bool mended = name.EndsWith("-mended");
        // Each case is a method of its own, so that a process loads no library but its own.
        Action run = name.Replace("-mended", "") switch
        {
            "ef-core" => () => Serve(12, mended ? new OrderSearch().ByParameter : new OrderSearch().ByConstant),
            "dapper" => () => Serve(30, mended ? new OrderStore().FindByParameter : new OrderStore().FindByLiteral),
            "autofac" => () => Serve(30, mended ? new Invoicing().InPlainScope : new Invoicing().InConfiguredScope),
            "mapster" => () => Serve(25, mended ? OrderViews.WithSharedConfig : OrderViews.WithNewConfig),
            "newtonsoft" => () => Serve(6, mended ? OrderExport.WithSharedResolver : OrderExport.WithNewResolver),
            "text-json" => () => Serve(6, mended ? AuditLog.WithSharedOptions : AuditLog.WithNewOptions),
            "dynamic-linq" => () => Serve(25, mended ? OrderFilter.ParsedOnce : OrderFilter.ParsedEachTime),
            "castle" => () => Serve(6, mended ? Payments.WithSharedGenerator : Payments.WithNewGenerator),
            "roslyn" => () => Serve(5, mended ? new Discounts().RunKept : Discounts.Evaluate),
            "xslt" => () => Serve(6, mended ? new Receipts().WithKeptTransform : Receipts.WithNewTransform),
            "call-site" => () => Serve(30, mended ? new Inbox().ReadByInterface : new Inbox().ReadDynamically),
            "as-queryable" => () => Serve(25, mended ? Catalogue.CountDirectly : Catalogue.CountAsQueryable),
            "regex-cache" => () => Serve(10, new Routing(enlargeCache: mended).Match),

            "ef-core-late" => () => ServeLate(2, () => new Reports().Run),
            "roslyn-late" => () => ServeLate(0.1, () => Discounts.EvaluateTheFirstFew),
            "late-plugin" => () => ServeLate(1, () => new LatePlugin().UseMore),
            "large-neighbour" => () => Serve(1, Columns.BuildLargeSchema()),

            "one-module" => () => Serve(20, new RowMappers().AddToOneModule),
            "random-names" => () => Serve(2, RowMappers.AddToRandomModule),
            "nameless" => () => Serve(30, RowMappers.EmitNameless),
            "generics" => () => Serve(20, Columns.Add),
            "outnumbered" => () => Serve(30, Formulas.CalculateInNewColumn),
            "bursts" => () => Serve(1 / 60.0, _ => Serve(150, Formulas.Calculate, seconds: 20)),
            "script-files" => () => Serve(1, new Scripts(folder).RunFromNewFile),
            "script-structs" => () => Serve(1, new Scripts(folder).RunWithOwnStruct),
            _ => throw new ArgumentException($"there is no case {name}"),
        };
        run();
    }

    /// <summary>Handles numbered requests at a steady pace. Those that are over a second late are not made up for.</summary>
    static void Serve(double perSecond, Action<int> handle, double seconds = double.MaxValue)
    {
        var clock = Stopwatch.StartNew();
        double due = 0;
        for (int request = 0; clock.Elapsed.TotalSeconds < seconds; request++)
        {
            handle(request);
            double now = clock.Elapsed.TotalSeconds;
            due = Math.Max(due + 1 / perSecond, now - 1);
            if (due > now)
                Thread.Sleep(TimeSpan.FromSeconds(due - now));
        }
    }

    static void ServeLate(double perSecond, Func<Action<int>> start)
    {
        Thread.Sleep(Late);
        Serve(perSecond, start());
    }
}
