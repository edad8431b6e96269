using Microsoft.CodeAnalysis.CSharp.Scripting;
using Microsoft.CodeAnalysis.Scripting;

namespace Shop;

/// <summary>Roslyn scripting: each evaluation compiles and loads an assembly.</summary>
class Discounts
{
    const string Rule = "Quantity > 3 ? Total * 0.9 : Total";

    readonly ScriptRunner<double> kept = CSharpScript.Create<double>(Rule, globalsType: typeof(Order)).CreateDelegate();

    public static void Evaluate(int id)
    {
        CSharpScript.EvaluateAsync<double>(Rule, globals: Order.Sample(id)).Wait(); // guilty: roslyn
    }

    public void RunKept(int id) => kept(Order.Sample(id)).Wait();

    public static void EvaluateTheFirstFew(int id)
    {
        if (id < 8)
            Evaluate(id);
    }
}
