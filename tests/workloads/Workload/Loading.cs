using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace Workload;

/// <summary>Assembly loads, unloads and binds.</summary>
static class Loading
{
    static readonly string pluginPath = Path.Combine(AppContext.BaseDirectory, "plugins", "Plugin.dll");
    static readonly List<WeakReference> unloading = new();
    static int failedBinds;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void LoadRunAndUnload()
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        Assembly plugin = context.LoadFromAssemblyPath(pluginPath);
        plugin.GetType("Plugin.Entry")!.GetMethod("Run")!.CreateDelegate<Func<int, int>>()(unloading.Count);
        context.Unload();
        unloading.Add(new WeakReference(context, trackResurrection: true));
    }

    /// <summary>Unloading takes several collections, with finalizers in between.</summary>
    public static void AwaitUnloads()
    {
        while (unloading.Exists(context => context.IsAlive))
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        unloading.Clear();
    }

    public static void FailToBind()
    {
        try
        {
            Assembly.Load($"Missing.Assembly{++failedBinds}");
        }
        catch (FileNotFoundException)
        {
        }
    }

    /// <summary>Compiling UsePlugin binds Plugin, so the handler's compilations nest inside that one.</summary>
    public static void ResolveWhileCompiling()
    {
        AssemblyLoadContext.Default.Resolving += ResolvePlugin;
        UsePlugin();
        AssemblyLoadContext.Default.Resolving -= ResolvePlugin;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int UsePlugin() => Plugin.Entry.Run(1);

    static Assembly? ResolvePlugin(AssemblyLoadContext context, AssemblyName name)
    {
        if (name.Name != "Plugin")
            return null;
        DynamicCode.EmitMethod("CompiledInResolveHandler");
        return context.LoadFromAssemblyPath(pluginPath);
    }
}
