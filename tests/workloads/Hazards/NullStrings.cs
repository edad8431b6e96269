using System.Reflection;
using System.Runtime.Loader;

namespace Hazards;

/// <summary>Each method makes the runtime pass a null string to one event.</summary>
static class NullStrings
{
    public static void ThrowWithoutMessage()
    {
        try
        {
            throw new Exception();
        }
        catch (Exception)
        {
        }
    }

    public static void DeclineInLoadContext()
    {
        AssemblyLoadContext.Default.Resolving += (_, _) => null;
        FailToBind();
    }

    public static void DeclineInAppDomain()
    {
        AppDomain.CurrentDomain.AssemblyResolve += (_, _) => null;
        FailToBind();
    }

    public static void FailAfterLoadFrom()
    {
        Assembly.LoadFrom(Path.Combine(AppContext.BaseDirectory, "plugins/Plugin.dll"));
        FailToBind();
    }

    static void FailToBind()
    {
        try
        {
            Assembly.Load("Absent");
        }
        catch (FileNotFoundException)
        {
        }
    }
}
