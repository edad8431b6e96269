// Fills clrwatch's lists. Usage: Crowds.dll leak CLEAN_LOADS | threads COUNT | mvc PORT.
// Prints "ready" when it has done so, and exits at the next line of input.
using System.Net;
using System.Reflection;
using System.Reflection.Emit;
using Microsoft.AspNetCore.Mvc;

int number = int.Parse(args[1]);
var leaked = new List<Assembly>();
switch (args[0])
{
    case "leak":
        LoadAndUnload(number);
        for (int i = 0; i < 40; i++)
            leaked.Add(Emit("Acme, Inc. Rules"));
        LoadAndUnload(number);
        break;
    case "threads":
        for (int i = 0; i < number; i++)
        {
            var thread = new Thread(Compile);
            thread.Start();
            thread.Join();
        }
        break;
    case "mvc":
        await ServeOneRequest(number);
        break;
    default:
        throw new FormatException($"unknown mode: {args[0]}");
}
Console.WriteLine("ready");
Console.ReadLine();
GC.KeepAlive(leaked);

static Assembly Emit(string name) =>
    AssemblyBuilder.DefineDynamicAssembly(new AssemblyName { Name = name }, AssemblyBuilderAccess.RunAndCollect);

static void LoadAndUnload(int count)
{
    var loaded = Enumerable.Range(0, count).Select(_ => new WeakReference(Emit("Clean"), true)).ToList();
    // Unloading takes several collections, with finalizers in between.
    for (int spare = 5; spare > 0; spare -= loaded.Exists(assembly => assembly.IsAlive) ? 0 : 1)
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }
}

static void Compile()
{
    var method = new DynamicMethod("OnItsOwnThread", null, null);
    method.GetILGenerator().Emit(OpCodes.Ret);
    method.CreateDelegate<Action>()();
}

static async Task ServeOneRequest(int port)
{
    var builder = WebApplication.CreateBuilder(new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
    builder.Logging.ClearProviders();
    builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, port));
    builder.Services.AddControllersWithViews();
    var app = builder.Build();
    app.MapControllers();
    await app.StartAsync();
    using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
    await client.GetStringAsync($"http://127.0.0.1:{port}/orders/7");
}

[ApiController]
public class OrdersController : ControllerBase
{
    [HttpGet("orders/{id}")]
    public object Show(int id) => new { Id = id, Customer = $"customer-{id}" };
}
