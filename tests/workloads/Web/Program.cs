// A healthy ASP.NET Core service. Usage: Web.dll PORT. Prints "ready" once it listens, and runs until SIGTERM.
using System.Net;

if (args.Length != 1 || !ushort.TryParse(args[0], out ushort port))
{
    Console.Error.WriteLine("usage: Web.dll PORT");
    return 2;
}

var builder = WebApplication.CreateBuilder(new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, port));

var app = builder.Build();
app.MapGet("/", () => "ok");
app.MapGet("/orders/{id:int}", (int id) => new Order(id, $"customer-{id % 100}", id % 500 + 0.99m));
app.MapGet("/primes/{limit:int}", (int limit) => Primes.Count(limit));
app.Lifetime.ApplicationStarted.Register(() => Console.WriteLine("ready"));
app.Run();
return 0;

static class Primes
{
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    public static int Count(int limit)
    {
        int count = 0;
        for (int number = 2; number < limit; number++)
        {
            int divisor = 2;
            while (divisor * divisor <= number && number % divisor != 0)
                divisor++;
            count += divisor * divisor > number ? 1 : 0;
        }
        return count;
    }
}

record Order(int Id, string Customer, decimal Total);
