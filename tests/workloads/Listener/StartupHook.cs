using System.Diagnostics.Tracing;

/// <summary>
/// For DOTNET_STARTUP_HOOKS: the cheapest in-process listener there can be, which only counts the runtime's events.
/// LISTENER_KEYWORDS has the mask.
/// </summary>
static class StartupHook
{
    static Counter? counter;

    public static void Initialize() => counter ??= new Counter();

    sealed class Counter : EventListener
    {
        public long Events;

        protected override void OnEventSourceCreated(EventSource source)
        {
            long keywords = Convert.ToInt64(Environment.GetEnvironmentVariable("LISTENER_KEYWORDS"), 16);
            if (source.Name == "Microsoft-Windows-DotNETRuntime")
                EnableEvents(source, EventLevel.Verbose, (EventKeywords)keywords);
        }

        protected override void OnEventWritten(EventWrittenEventArgs written) => Events++;
    }
}
