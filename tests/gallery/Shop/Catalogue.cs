namespace Shop;

/// <summary>A query on `AsQueryable` over a list is compiled each time that it runs.</summary>
static class Catalogue
{
    static readonly List<Order> Orders = Order.Samples();

    public static void CountAsQueryable(int least)
    {
        Orders.AsQueryable().Count(order => order.Total > least); // guilty: as-queryable
    }

    public static void CountDirectly(int least) => Orders.Count(order => order.Total > least);
}
