using System.Reflection;

namespace Unusual;

/// <summary>
/// Legal programs that tracing could harm. Each argument is a class, whose public methods run in the order written, or
/// CLASS.METHOD. A case prints its name first, so the last line of a crash names it. No output varies between runs.
/// </summary>
static class Program
{
    static void Main(string[] args)
    {
        foreach (MethodInfo method in args.SelectMany(Cases))
        {
            Console.Write($"{method.DeclaringType!.Name}.{method.Name}: ");
            Console.WriteLine(method.CreateDelegate<Func<string>>()());
        }
    }

    static IEnumerable<MethodInfo> Cases(string argument)
    {
        string[] parts = argument.Split('.');
        Type group = Type.GetType($"Unusual.{parts[0]}", throwOnError: true)!;
        if (parts.Length > 1)
            return [group.GetMethod(parts[1])!];
        return group.GetMethods(BindingFlags.Public | BindingFlags.Static).OrderBy(method => method.MetadataToken);
    }
}

static class Attempt
{
    /// <summary>Returns the type of what the action throws.</summary>
    public static string Outcome(Action action)
    {
        try
        {
            action();
            return "returned";
        }
        catch (Exception error)
        {
            return error.GetType().Name;
        }
    }

    public static string OnStackOf(int kilobytes, Func<string> work)
    {
        string result = "";
        var thread = new Thread(() => result = work(), kilobytes * 1024);
        thread.Start();
        thread.Join();
        return result;
    }
}
