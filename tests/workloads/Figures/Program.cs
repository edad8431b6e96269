using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

namespace Figures;

/// <summary>Legal behaviour that is easy to count wrongly. Runs the steps of its command line in order.</summary>
static class Program
{
    const int Megabyte = 1_000_000;

    static readonly List<GCHandle> pins = [];
    static volatile object? sink;

    static void Main(string[] steps)
    {
        foreach (string step in steps)
        {
            string[] parts = step.Split(':', 2);
            Run(parts[0], parts[^1]);
        }
    }

    static void Run(string step, string argument)
    {
        switch (step)
        {
            case "ready": Console.WriteLine("ready"); break;
            case "wait": Console.ReadLine(); break;
            case "collect": GC.Collect(); break;
            case "alloc": Allocate(int.Parse(argument)); break;
            case "pin": Pin(int.Parse(argument)); break;
            case "unpin": pins.ForEach(pin => pin.Free()); pins.Clear(); break;
            case "bare-throw": Catch(new Exception()); break;
            case "throw": Catch(new UnauthorizedAccessException(argument)); break;
            case "bad-method": CallInvalidMethod(); break;
            case "catch-in-jit": CatchInsideCompilation(); break;
            case "aggressive": Aggressive(); break;
            case "pressure": AddPressure(); break;
            case "no-gc-region": EnterNoGCRegion(); break;
            case "monitor": ContendForMonitor(); break;
            default: throw new ArgumentException($"unknown step {step}");
        }
    }

    static void Allocate(int megabytes)
    {
        for (int i = 0; i < megabytes * 1000; i++)
            sink = new byte[Megabyte / 1000 - 24];
    }

    static void Pin(int count)
    {
        for (int i = 0; i < count; i++)
            pins.Add(GCHandle.Alloc(new byte[8], GCHandleType.Pinned));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Catch(Exception exception)
    {
        try
        {
            throw exception;
        }
        catch (Exception)
        {
        }
    }

    static MethodInfo EmitMethod(string name, Action<ILGenerator> body)
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.Run);
        TypeBuilder type = assembly.DefineDynamicModule(name).DefineType("Emitted", TypeAttributes.Public);
        ILGenerator il = type.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Static).GetILGenerator();
        body(il);
        il.Emit(OpCodes.Ret);
        return type.CreateType().GetMethod(name)!;
    }

    /// <summary>An ordinary method, not a dynamic one, whose compilation fails.</summary>
    static void CallInvalidMethod()
    {
        try
        {
            EmitMethod("Invalid", il => il.Emit(OpCodes.Add)).CreateDelegate<Action>()();
        }
        catch (InvalidProgramException)
        {
        }
    }

    /// <summary>A compilation that succeeds, although its thread catches an exception in the middle of it.</summary>
    static void CatchInsideCompilation()
    {
        AssemblyLoadContext.Default.Resolving += (context, name) =>
        {
            Catch(new InvalidOperationException("inside the JIT"));
            return context.LoadFromAssemblyPath(Path.Combine(AppContext.BaseDirectory, "plugins", $"{name.Name}.dll"));
        };
        UsePlugin();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void UsePlugin() => Plugin.Entry.Run(1);

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    static void Aggressive() => sink = null;

    /// <summary>Causes full collections without a call of GC.Collect.</summary>
    static void AddPressure()
    {
        for (int goal = GC.CollectionCount(2) + 4; GC.CollectionCount(2) < goal; Thread.Sleep(10))
        {
            GC.AddMemoryPressure(1000L * Megabyte);
            GC.RemoveMemoryPressure(1000L * Megabyte);
        }
    }

    static void EnterNoGCRegion()
    {
        if (!GC.TryStartNoGCRegion(Megabyte, disallowFullBlockingGC: true))
            throw new InvalidOperationException("no room for a no-GC region");
        GC.EndNoGCRegion();
    }

    static void ContendForMonitor()
    {
        var rival = new Thread(() =>
        {
            lock (pins) { }
        });
        lock (pins)
        {
            rival.Start();
            while (rival.ThreadState != ThreadState.WaitSleepJoin)
                Thread.Sleep(1);
            Thread.Sleep(50);
        }
        rival.Join();
    }
}
