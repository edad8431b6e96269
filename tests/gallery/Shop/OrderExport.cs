using Newtonsoft.Json;
using Newtonsoft.Json.Serialization;

namespace Shop;

/// <summary>Json.NET: the accessors belong to the contract resolver, which is made for each call.</summary>
static class OrderExport
{
    static readonly JsonSerializerSettings Shared = Settings();

    static JsonSerializerSettings Settings() =>
        new() { ContractResolver = new DefaultContractResolver { NamingStrategy = new SnakeCaseNamingStrategy() } };

    public static void WithNewResolver(int id)
    {
        JsonConvert.SerializeObject(Order.Sample(id), Settings()); // guilty: newtonsoft
    }

    public static void WithSharedResolver(int id) => JsonConvert.SerializeObject(Order.Sample(id), Shared);
}
