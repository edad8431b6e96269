using Mapster;

namespace Shop;

public class OrderView
{
    public int Id { get; set; }
    public string Buyer { get; set; } = "";
}

/// <summary>Mapster: the compiled mappings belong to the configuration, which is made for each request.</summary>
static class OrderViews
{
    static readonly TypeAdapterConfig Shared = Configure();

    static TypeAdapterConfig Configure()
    {
        var config = new TypeAdapterConfig();
        config.NewConfig<Order, OrderView>().Map(view => view.Buyer, order => order.Customer);
        return config;
    }

    public static void WithNewConfig(int id)
    {
        Order.Sample(id).Adapt<Order, OrderView>(Configure()); // guilty: mapster
    }

    public static void WithSharedConfig(int id) => Order.Sample(id).Adapt<Order, OrderView>(Shared);
}
