using System.Linq.Expressions;

namespace Shop;

/// <summary>The plainest storm, for the cases that differ in when it runs and in what runs beside it.</summary>
static class Formulas
{
    public static void Calculate(int price)
    {
        Expression<Func<int, int>> formula = quantity => quantity * price;
        formula.Compile()(2); // guilty: bursts outnumbered
    }

    public static void CalculateInNewColumn(int price)
    {
        Calculate(price);
        Columns.Add(price);
    }
}
