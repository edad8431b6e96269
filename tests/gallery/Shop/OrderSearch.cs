using System.Linq.Expressions;
using Microsoft.Data.Sqlite;
using Microsoft.EntityFrameworkCore;

namespace Shop;

class ShopContext(SqliteConnection connection) : DbContext
{
    public DbSet<Order> Orders => Set<Order>();

    protected override void OnConfiguring(DbContextOptionsBuilder options) => options.UseSqlite(connection);

    public static SqliteConnection CreateDatabase()
    {
        var connection = new SqliteConnection("Data Source=:memory:");
        connection.Open();
        using var context = new ShopContext(connection);
        context.Database.EnsureCreated();
        context.Orders.AddRange(Order.Samples());
        context.SaveChanges();
        return connection;
    }
}

/// <summary>EF Core: a hand-built predicate holds its value as a constant, so every value is a new query.</summary>
class OrderSearch
{
    readonly SqliteConnection database = ShopContext.CreateDatabase();

    public void ByConstant(int id) => ByConstantAsync(id).GetAwaiter().GetResult();

    async Task<List<Order>> ByConstantAsync(int id)
    {
        using var context = new ShopContext(database);
        var order = Expression.Parameter(typeof(Order));
        var test = Expression.Equal(Expression.Property(order, nameof(Order.Id)), Expression.Constant(id));
        var predicate = Expression.Lambda<Func<Order, bool>>(test, order);
        return await context.Orders.Where(predicate).ToListAsync(); // guilty: ef-core
    }

    public void ByParameter(int id)
    {
        using var context = new ShopContext(database);
        context.Orders.Where(order => order.Id == id).ToListAsync().GetAwaiter().GetResult();
    }
}

/// <summary>A healthy use of EF Core, which meets another of its queries every few seconds until it has seen all.</summary>
class Reports
{
    readonly SqliteConnection database = ShopContext.CreateDatabase();

    readonly Func<IQueryable<Order>, int, object?>[] reports =
    [
        (orders, n) => orders.FirstOrDefault(o => o.Id == n),
        (orders, n) => orders.Count(o => o.Quantity > n),
        (orders, n) => orders.OrderBy(o => o.Total).Skip(n).Take(5).ToList(),
        (orders, n) => orders.GroupBy(o => o.City).Select(g => new { g.Key, Sum = g.Sum(o => o.Total) }).ToList(),
        (orders, n) => orders.Select(o => o.Customer).Distinct().ToList(),
        (orders, n) => orders.Any(o => o.Customer.Contains("3") && o.Id > n),
        (orders, n) => orders.Join(orders, a => a.Id, b => b.Quantity, (a, b) => new { a.City, b.Total }).ToList(),
        (orders, n) => orders.AsNoTracking().Where(o => o.Total > orders.Average(p => p.Total)).ToList(),
        (orders, n) => orders.Max(o => o.Total),
        (orders, n) => orders.Where(o => o.Id == n).ExecuteUpdate(set => set.SetProperty(o => o.Quantity, 1)),
    ];

    public void Run(int request)
    {
        using var context = new ShopContext(database);
        reports[request % Math.Min(1 + request / 12, reports.Length)](context.Orders, request % 20);
    }
}
