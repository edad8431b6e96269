namespace Shop;

public class Column<T>
{
    public override int GetHashCode() => 1;
}

/// <summary>Ever new instantiations over value types, which share no code.</summary>
static class Columns
{
    static readonly Type[] Fields = [typeof(byte), typeof(short), typeof(int), typeof(long), typeof(float), typeof(double)];

    public static void Add(int layout)
    {
        Type row = typeof(bool);
        for (int rest = layout; rest > 0; rest /= Fields.Length)
            row = typeof(ValueTuple<,>).MakeGenericType(Fields[rest % Fields.Length], row);
        Activator.CreateInstance(typeof(Column<>).MakeGenericType(row))!.GetHashCode(); // guilty: generics
    }

    /// <summary>Compiles 60,000 ordinary methods, and returns a handler that compiles no more.</summary>
    public static Action<int> BuildLargeSchema()
    {
        for (int layout = 0; layout < 30_000; layout++)
            Add(layout);
        return _ => { };
    }
}
