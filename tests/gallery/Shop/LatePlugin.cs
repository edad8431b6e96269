using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace Shop;

/// <summary>One plug-in, loaded from bytes, whose methods come into use over 70 s. Json.NET stands in for it.</summary>
class LatePlugin
{
    const BindingFlags Own = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic |
                             BindingFlags.Instance | BindingFlags.Static;

    readonly Queue<MethodInfo> unused;

    public LatePlugin()
    {
        using var file = File.OpenRead(Path.Combine(AppContext.BaseDirectory, "Newtonsoft.Json.dll"));
        var methods = new AssemblyLoadContext("plug-in").LoadFromStream(file).GetTypes().SelectMany(type => type.GetMethods(Own));
        unused = new(methods.Where(method => !method.ContainsGenericParameters && method.GetMethodBody() != null).Take(2100));
    }

    public void UseMore(int second)
    {
        for (int count = 0; count < 30 && unused.TryDequeue(out var method); count++)
            RuntimeHelpers.PrepareMethod(method.MethodHandle);
    }
}
