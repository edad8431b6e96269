using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using static Unusual.Attempt;

namespace Unusual;

/// <summary>Bind and load events carry names and paths, any of which can be absent.</summary>
static class Loading
{
    internal static readonly string PluginPath = Path.Combine(AppContext.BaseDirectory, "plugins", "Plugin.dll");

    public static string ResolvingHandlerDeclines()
    {
        var context = new AssemblyLoadContext("declining");
        context.Resolving += (_, _) => null;
        return Outcome(() => context.LoadFromAssemblyName(new AssemblyName("Absent")));
    }

    public static string ResolvingHandlerThrows()
    {
        var context = new AssemblyLoadContext("throwing");
        context.Resolving += (_, _) => throw new Exception();
        return Outcome(() => context.LoadFromAssemblyName(new AssemblyName("Absent")));
    }

    public static string AssemblyResolveHandlerDeclines()
    {
        ResolveEventHandler decline = (_, _) => null;
        AppDomain.CurrentDomain.AssemblyResolve += decline;
        string outcome = Outcome(() => Assembly.Load("Absent.Too"));
        AppDomain.CurrentDomain.AssemblyResolve -= decline;
        return outcome;
    }

    public static string FailedBindAfterLoadFrom()
    {
        Assembly.LoadFrom(PluginPath);
        return Outcome(() => Assembly.Load("Absent.Again"));
    }

    public static string FromBytesIntoUnnamedContext() =>
        new AssemblyLoadContext(null).LoadFromStream(new MemoryStream(File.ReadAllBytes(PluginPath))).GetName().Name!;

    public static string NotAnAssembly() => Outcome(() => Assembly.Load(new byte[] { 1, 2, 3 }));
    public static string AbsentFile() => Outcome(() => AssemblyLoadContext.Default.LoadFromAssemblyPath("/absent.dll"));
    public static string AbsentType() => Outcome(() => Type.GetType("Absent, System.Runtime", throwOnError: true));
    public static string AbsentLibrary() => Outcome(Absent);
    public static string LongName() => Outcome(() => Assembly.Load(new AssemblyName { Name = new string('語', 5000) }));

    public static string AbsentSatellite() =>
        Outcome(() => Assembly.Load(new AssemblyName("Unusual.resources, Culture=neutral")));

    public static string CollectibleContext() => AwaitUnload(RunInCollectibleContext());
    public static string CollectibleDynamicAssembly() => AwaitUnload(PinCollectibleObject());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference RunInCollectibleContext()
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        context.LoadFromAssemblyPath(PluginPath).GetType("Plugin.Entry")!.GetMethod("Run")!.Invoke(null, [1]);
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference PinCollectibleObject()
    {
        Type type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Brief"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("Brief").DefineType("Cell", TypeAttributes.Sealed, typeof(ValueType)).CreateType();
        var pin = GCHandle.Alloc(Array.CreateInstance(type, 200_000), GCHandleType.Pinned);
        GC.Collect();
        pin.Free();
        return new WeakReference(type, trackResurrection: true);
    }

    static string AwaitUnload(WeakReference owner)
    {
        while (owner.IsAlive)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        return "unloaded";
    }

    [DllImport("absent")] static extern void Absent();
}

/// <summary>The event AssemblyLoadStart calls a load context's ToString().</summary>
static class HostileContexts
{
    sealed class Context(Func<string?> describe) : AssemblyLoadContext
    {
        public override string ToString() => describe()!;
    }

    sealed class CountingException : Exception
    {
        public int Reads;
        public override string Message => $"read {++Reads} times";
    }

    public static string Throws() => LoadInto(new Context(() => throw new InvalidOperationException()));
    public static string ReturnsNull() => LoadInto(new Context(() => null));

    public static string Loads()
    {
        Context? context = null;
        context = new Context(() => context!.LoadFromAssemblyName(new AssemblyName("System.Xml")).FullName);
        return LoadInto(context);
    }

    /// <summary>The event ResolutionAttempted describes what a handler throws.</summary>
    public static string HandlerThrows()
    {
        var error = new CountingException();
        var context = new AssemblyLoadContext("throwing");
        context.Resolving += (_, _) => throw error;
        return $"{Outcome(() => context.LoadFromAssemblyName(new AssemblyName("Absent")))}, read {error.Reads} times";
    }

    static string LoadInto(Context context) =>
        Outcome(() => context.LoadFromAssemblyName(new AssemblyName("System.Text.Json")));
}
