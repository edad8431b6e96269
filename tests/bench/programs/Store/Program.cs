// An ASP.NET Core service that answers from SQLite through EF Core. Usage: Store.dll PORT [opentelemetry].
// Prints "ready" once it listens, and runs until SIGTERM.
using System.Net;
using Microsoft.Data.Sqlite;
using Microsoft.EntityFrameworkCore;
using OpenTelemetry.Metrics;

const string Database = "Data Source=store;Mode=Memory;Cache=Shared";
bool hasOpenTelemetry = args.Contains("opentelemetry");

var builder = WebApplication.CreateBuilder(new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, int.Parse(args[0])));
builder.Services.AddDbContext<Store>(options => options.UseSqlite(Database));
if (hasOpenTelemetry)
    Telemetry.Add(builder.Services);

var app = builder.Build();
if (hasOpenTelemetry)
    Telemetry.Serve(app);

// A database in memory lasts as long as one connection to it does.
using var lasting = new SqliteConnection(Database);
lasting.Open();
using (IServiceScope scope = app.Services.CreateScope())
    scope.ServiceProvider.GetRequiredService<Store>().Fill();

app.MapGet("/orders/{customer:int}", (int customer, Store store) =>
    store.Orders.Where(order => order.Customer == customer).OrderBy(order => order.Id).ToListAsync());
app.Lifetime.ApplicationStarted.Register(() => Console.WriteLine("ready"));
app.Run();

[Index(nameof(Customer))]
record Order(int Id, int Customer, string Article, double Total);

class Store(DbContextOptions<Store> options) : DbContext(options)
{
    public DbSet<Order> Orders => Set<Order>();

    public void Fill()
    {
        Database.EnsureCreated();
        Orders.AddRange(Enumerable.Range(1, 100).Select(id => new Order(id, id % 10, $"article-{id}", id * 1.5)));
        SaveChanges();
    }
}

// In methods of their own, so that a service without OpenTelemetry does not load its assemblies.
static class Telemetry
{
    public static void Add(IServiceCollection services) =>
        services.AddOpenTelemetry().WithMetrics(metrics => metrics.AddRuntimeInstrumentation().AddPrometheusExporter());

    public static void Serve(WebApplication app) => app.MapPrometheusScrapingEndpoint();
}
