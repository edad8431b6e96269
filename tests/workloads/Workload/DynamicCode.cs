using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;
using System.Xml.Serialization;

namespace Workload;

public class Invoice
{
    public int Number { get; set; }
    public string Customer { get; set; } = "";
}

/// <summary>The usual causes of a JIT storm. None is inlined, so a call stack names the culprit.</summary>
static class DynamicCode
{
    static readonly List<Delegate> kept = new();
    static int serial;

    static int Next() => Interlocked.Increment(ref serial);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void CompileExpression() => AddConstant().Compile()(1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void CompileAndKeepExpression()
    {
        Func<int, int> compiled = AddConstant().Compile();
        compiled(1);
        kept.Add(compiled);
    }

    public static Expression<Func<int, int>> AddConstant()
    {
        ParameterExpression x = Expression.Parameter(typeof(int));
        return Expression.Lambda<Func<int, int>>(Expression.Add(x, Expression.Constant(Next())), x);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void CompileRegex()
    {
        int number = Next();
        _ = new Regex($"order-{number}-[a-z]+", RegexOptions.Compiled).IsMatch($"an order-{number}-abc");
    }

    /// <summary>This constructor bypasses the serializer cache, and generates an assembly each time.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void CreateXmlSerializer()
    {
        var serializer = new XmlSerializer(typeof(Invoice), new XmlRootAttribute("invoice"));
        serializer.Serialize(TextWriter.Null, new Invoice { Number = Next() });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void EmitUniqueMethod() => EmitMethod($"Getter_{Next()}");

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void EmitMethod(string name) => Emit(name, il => il.Emit(OpCodes.Ldc_I4, Next()))();

    /// <summary>A compilation that starts and never ends.</summary>
    public static void EmitInvalidMethod()
    {
        try
        {
            Emit($"Invalid_{Next()}", il => il.Emit(OpCodes.Add))();
        }
        catch (InvalidProgramException)
        {
            return;
        }
        throw new InvalidOperationException("the JIT accepted invalid IL");
    }

    static Func<int> Emit(string name, Action<ILGenerator> body)
    {
        var method = new DynamicMethod(name, typeof(int), Type.EmptyTypes, typeof(DynamicCode).Module);
        ILGenerator il = method.GetILGenerator();
        body(il);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>();
    }

    /// <summary>The runtime emits an invoke stub for a MethodInfo that is called repeatedly.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void InvokeByReflection()
    {
        // Each invoker has a stub of its own, whereas GetMethod returns one cached MethodInfo.
        var invoker = MethodInvoker.Create(typeof(DynamicCode).GetMethod(nameof(Twice))!);
        for (int call = 0; call < 3; call++)
            invoker.Invoke(null, call);
    }

    public static int Twice(int value) => 2 * value;
}
