using System.Linq.Dynamic.Core;
using System.Linq.Expressions;

namespace Shop;

/// <summary>System.Linq.Dynamic.Core: a filter in text is parsed and compiled for each request.</summary>
static class OrderFilter
{
    static readonly List<Order> Orders = Order.Samples();

    static readonly Func<Order, int, bool> Filter = (Func<Order, int, bool>)DynamicExpressionParser.ParseLambda(
        [Expression.Parameter(typeof(Order), "order"), Expression.Parameter(typeof(int), "least")], typeof(bool),
        "order.Total > least").Compile();

    public static void ParsedEachTime(int least)
    {
        Orders.AsQueryable().Where($"Total > {least}").ToDynamicList(); // guilty: dynamic-linq
    }

    public static void ParsedOnce(int least) => Orders.Where(order => Filter(order, least)).ToList();
}
