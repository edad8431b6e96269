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
app.Lifetime.ApplicationStarted.Register(() => Console.WriteLine("ready"));
app.Run();
return 0;

record Order(int Id, string Customer, decimal Total);
