using System.Diagnostics;

namespace Shop;

/// <summary>
/// An order service that settles and then falls into a JIT storm, until it is stopped.
/// Usage: Demo.dll [SECONDS_BEFORE_THE_STORM]
/// </summary>
static class Program
{
    const int OrdersPerSecond = 300;
    const int DefaultCalmSeconds = 15;

    static void Main(string[] args)
    {
        int calmSeconds = args.Length > 0 ? int.Parse(args[0]) : DefaultCalmSeconds;
        var orders = new OrderService();
        Console.WriteLine($"demo: taking {OrdersPerSecond} orders a second; a promotion starts in {calmSeconds} s");

        var clock = Stopwatch.StartNew();
        for (long id = 0; ; id++)
        {
            if (id == (long)calmSeconds * OrdersPerSecond)
            {
                Console.WriteLine("demo: the promotion has started, and compiles its rule again for every order");
                orders.PromotionRunning = true;
            }
            orders.Place(new Order(id, $"customer-{id % 1000}", 5 + id % 200));

            TimeSpan ahead = TimeSpan.FromSeconds((double)id / OrdersPerSecond) - clock.Elapsed;
            if (ahead > TimeSpan.Zero)
                Thread.Sleep(ahead);
        }
    }
}
