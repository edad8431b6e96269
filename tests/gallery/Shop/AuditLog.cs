using System.Text.Json;
using System.Text.Json.Serialization;

namespace Shop;

public class Change<T>
{
    public long Entity { get; set; }
    public DateTime Time { get; set; }
    public string Author { get; set; } = "";
    public string Field { get; set; } = "";
    public T? Before { get; set; }
    public T? After { get; set; }
}

/// <summary>
/// System.Text.Json: options with a new converter share no metadata. The library keeps accessors for a second after
/// their last use, so the fault shows where each type is written less often than that.
/// </summary>
static class AuditLog
{
    static readonly JsonSerializerOptions Shared = Options();

    static readonly object[] Changes =
    [
        new Change<int>(), new Change<long>(), new Change<bool>(), new Change<double>(), new Change<decimal>(),
        new Change<string>(), new Change<Guid>(), new Change<DateTime>(), new Change<TimeSpan>(), new Change<Uri>(),
        new Change<DayOfWeek>(), new Change<DateOnly>(), new Change<short>(), new Change<Order>(),
    ];

    static JsonSerializerOptions Options() => new() { Converters = { new JsonStringEnumConverter() } };

    public static void WithNewOptions(int entry)
    {
        JsonSerializer.Serialize(Changes[entry % Changes.Length], Options()); // guilty: text-json
    }

    public static void WithSharedOptions(int entry) => JsonSerializer.Serialize(Changes[entry % Changes.Length], Shared);
}
