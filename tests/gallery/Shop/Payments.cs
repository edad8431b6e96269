using Castle.DynamicProxy;

namespace Shop;

public interface IGateway
{
    int Charge(int cents);
}

public class Gateway : IGateway
{
    public int Charge(int cents) => cents;
}

/// <summary>Castle: the proxy types belong to the generator, which is made for each request.</summary>
static class Payments
{
    static readonly ProxyGenerator Shared = new();
    static readonly IInterceptor Interceptor = new StandardInterceptor();

    public static void WithNewGenerator(int cents)
    {
        var generator = new ProxyGenerator();
        var gateway = generator.CreateInterfaceProxyWithTarget<IGateway>(new Gateway(), Interceptor); // guilty: castle
        gateway.Charge(cents); // guilty: castle
    }

    public static void WithSharedGenerator(int cents) =>
        Shared.CreateInterfaceProxyWithTarget<IGateway>(new Gateway(), Interceptor).Charge(cents);
}
