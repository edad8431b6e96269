using System.Diagnostics.Tracing;

namespace Unusual;

/// <summary>A program's own listener turns the runtime's keywords on for LTTng too, whatever the profile's mask.</summary>
static class Listening
{
    sealed class Listener : EventListener
    {
        // The runtime's keywords for the GC, the binder, the loader, the JIT, interop, contention and exceptions.
        const EventKeywords Keywords = (EventKeywords)0xE01D;

        protected override void OnEventSourceCreated(EventSource source)
        {
            if (source.Name is "Microsoft-Windows-DotNETRuntime" or "Unusual")
                EnableEvents(source, EventLevel.Verbose, Keywords);
        }
    }

    [EventSource(Name = "Unusual")]
    sealed class Source : EventSource
    {
        public void Say(string? text) => WriteEvent(1, text);
    }

    static Listener? listener;

    public static string Start()
    {
        listener = new Listener();
        return "listening";
    }

    public static string OwnEvents()
    {
        using var source = new Source();
        source.Say(null);
        source.Say(new string('語', 100_000));
        return $"enabled {source.IsEnabled()}";
    }
}
