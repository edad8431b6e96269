using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Text.Json;

namespace Shop;

record Order(long Id, string Customer, decimal Total);

sealed class OrderService
{
    const int ReceiptsKept = 5000;

    readonly Queue<string> receipts = new();

    public bool PromotionRunning { get; set; }

    public void Place(Order order)
    {
        if (PromotionRunning && DiscountRules.Qualifies(order))
            order = order with { Total = order.Total * 0.9m };

        receipts.Enqueue(JsonSerializer.Serialize(order));
        if (receipts.Count > ReceiptsKept)
            receipts.Dequeue();
    }
}

static class DiscountRules
{
    /// <summary>The bug on show: the compiled rule should be cached.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool Qualifies(Order order)
    {
        Expression<Func<Order, bool>> rule = candidate => candidate.Total > 100 && candidate.Id % 3 == 0;
        return rule.Compile()(order);
    }
}
