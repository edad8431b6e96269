using System.Reflection;
using System.Reflection.Emit;
using static Unusual.Attempt;

namespace Unusual;

/// <summary>The runtime formats and converts a name for each compilation, inlining decision, type load and catch.</summary>
static unsafe class Names
{
    static readonly string[] oddNames =
        ["%s%n", "a\nb", "\"[,]`1+&*\\", "\ud800", "\udc00x", "🚀", new('語', 300), new('n', 1000)];

    public static string DynamicMethods() => string.Join(' ', oddNames.Concat(["", "a\0b"]).Select(RunDynamicMethod));
    public static string LargerThanAnyBuffer() => RunDynamicMethod(new string('n', 3_000_000));
    public static string TypesAndMethods() => string.Join(' ', oddNames.Select(name => Outcome(() => RunType(name))));

    public static string GlobalFunction()
    {
        ModuleBuilder module = NewModule();
        EmitCatch(module.DefineGlobalMethod("Global", MethodAttributes.Public | MethodAttributes.Static, null, null)
            .GetILGenerator());
        module.CreateGlobalFunctions();
        return Outcome(() => module.GetMethod("Global")!.Invoke(null, null));
    }

    public static string ThousandParameters()
    {
        var method = new DynamicMethod("Wide", null, Enumerable.Repeat(typeof(List<int[,]>), 1000).ToArray());
        EmitCatch(method.GetILGenerator());
        return Outcome(() => method.Invoke(null, new object[1000]));
    }

    public static string InvalidCode()
    {
        var method = new DynamicMethod("Invalid", null, null);
        method.GetILGenerator().Emit(OpCodes.Pop);
        return Outcome(() => method.CreateDelegate<Action>()());
    }

    public static string RareSignature()
    {
        int number = 1;
        return Rare<long>(null, null, new int[1, 1, 1], __makeref(number), in number);
    }

    static string Rare<T>(delegate* unmanaged[Cdecl]<T*, void> callback, void** pointer, int[,,] cube,
                          TypedReference reference, in int number) where T : unmanaged
    {
        try
        {
            throw new FormatException();
        }
        catch (FormatException)
        {
            return "caught";
        }
    }

    static string RunDynamicMethod(string name) => Outcome(() =>
    {
        var method = new DynamicMethod(name, null, null);
        EmitCatch(method.GetILGenerator());
        method.CreateDelegate<Action>()();
    });

    static void RunType(string name)
    {
        TypeBuilder builder = NewModule().DefineType(name, TypeAttributes.Public);
        EmitCatch(builder.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Static).GetILGenerator());
        Type type = builder.CreateType();
        type.GetMethods().First(method => method.IsStatic).Invoke(null, null);
        // An array this large causes an allocation tick, which names its type.
        Array.CreateInstance(type, 50_000);
    }

    static ModuleBuilder NewModule() => AssemblyBuilder
        .DefineDynamicAssembly(new AssemblyName { Name = "名前 %s" }, AssemblyBuilderAccess.Run).DefineDynamicModule("m");

    static void EmitCatch(ILGenerator il)
    {
        il.BeginExceptionBlock();
        il.ThrowException(typeof(FormatException));
        il.BeginCatchBlock(typeof(FormatException));
        il.Emit(OpCodes.Pop);
        il.EndExceptionBlock();
        il.Emit(OpCodes.Ret);
    }
}
