using System.Linq.Expressions;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using static Unusual.Attempt;

namespace Unusual;

/// <summary>The throw event reads the exception's message field, and the catch event names the catching method.</summary>
static class Exceptions
{
    sealed class Silent : Exception;

    sealed class Hostile : Exception
    {
        public override string Message => throw new InvalidOperationException("Message was read");
        public override string ToString() => throw new InvalidOperationException("ToString was called");
    }

    static class Broken
    {
        public static readonly int Value = Fail();
        static int Fail() => throw new Exception();
    }

    public static string NoMessage() => Outcome(() => throw new Exception());
    public static string SubclassWithNoMessage() => Outcome(() => throw new Silent());
    public static string HostileMembers() => Outcome(() => throw new Hostile());
    public static string HugeMessage() => Outcome(() => throw new Exception(new string('語', 1_000_000)));
    public static string MalformedMessage() => Outcome(() => throw new Exception("\ud800 \0 \udc00"));
    public static string HardwareFault() => Outcome(() => _ = Opaque<string>(null!).Length);
    public static string DivisionByZero() => Outcome(() => _ = 1 / Opaque(0));
    public static string TypeInitializer() => Outcome(() => Opaque(Broken.Value));
    public static string Dispatched() => Outcome(() => ExceptionDispatchInfo.Throw(new Silent()));
    public static string ThroughReflection() => Outcome(() => ((Action)(() => throw new Silent())).DynamicInvoke());
    public static string ThroughAwaits() => Outcome(() => AwaitAndThrow(3).GetAwaiter().GetResult());

    public static string NeverConstructed() =>
        Outcome(() => throw (Exception)RuntimeHelpers.GetUninitializedObject(typeof(ArgumentException)));

    public static string NotAnException()
    {
        var method = new DynamicMethod("ThrowText", null, null);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldstr, "text");
        il.Emit(OpCodes.Throw);
        return Outcome(method.CreateDelegate<Action>());
    }

    public static string InFilterAndFinally() => Outcome(() =>
    {
        try
        {
            throw new Silent();
        }
        catch (Exception) when (Broken.Value > 0)
        {
        }
        finally
        {
            Outcome(() => throw new Exception());
        }
    });

    public static string CaughtInDynamicMethod()
    {
        Expression body = Expression.TryCatch(Expression.Throw(Expression.New(typeof(Exception)), typeof(string)),
                                              Expression.Catch(typeof(Exception), Expression.Constant("caught")));
        return Expression.Lambda<Func<string>>(body).Compile()();
    }

    public static string CaughtAtTheEndOfTheStack() => OnStackOf(512, Descend);

    static string Descend()
    {
        if (RuntimeHelpers.TryEnsureSufficientExecutionStack())
            return Opaque(Descend());
        return Outcome(RuntimeHelpers.EnsureSufficientExecutionStack);
    }

    static async Task AwaitAndThrow(int depth)
    {
        await Task.Yield();
        if (depth == 0)
            throw new Silent();
        await AwaitAndThrow(depth - 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Opaque<T>(T value) => value;
}
