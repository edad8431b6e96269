using System.Reflection;
using System.Reflection.Emit;

namespace Shop;

/// <summary>Code that the application emits itself, and never uses twice.</summary>
class RowMappers
{
    readonly ModuleBuilder module = DefineModule("Shop.RowMappers");

    public void AddToOneModule(int query)
    {
        Activator.CreateInstance(DefineMapper(module, $"RowMapper{query}"))!.GetHashCode(); // guilty: one-module
    }

    public static void AddToRandomModule(int query)
    {
        var module = DefineModule(Path.GetRandomFileName());
        for (int table = 0; table < 8; table++)
            Activator.CreateInstance(DefineMapper(module, $"RowMapper{table}"))!.GetHashCode(); // guilty: random-names
    }

    public static void EmitNameless(int query)
    {
        var method = new DynamicMethod("", typeof(int), null);
        EmitReturn(method.GetILGenerator(), query);
        method.CreateDelegate<Func<int>>()(); // guilty: nameless
    }

    static ModuleBuilder DefineModule(string name) =>
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.Run).DefineDynamicModule(name);

    static Type DefineMapper(ModuleBuilder module, string name)
    {
        var mapper = module.DefineType(name, TypeAttributes.Public);
        var hash = mapper.DefineMethod(nameof(GetHashCode), MethodAttributes.Public | MethodAttributes.Virtual, typeof(int), null);
        EmitReturn(hash.GetILGenerator(), name.Length);
        return mapper.CreateType();
    }

    static void EmitReturn(ILGenerator code, int value)
    {
        code.Emit(OpCodes.Ldc_I4, value);
        code.Emit(OpCodes.Ret);
    }
}
