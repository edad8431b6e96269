// Opens a .nettrace with PerfView's library, and prints as JSON the JIT and GC statistics that the library works out.
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Analysis;

using var source = new EventPipeEventSource(args[0]);
source.NeedLoadedDotNetRuntimes();
source.Process();
TraceLoadedDotNetRuntime runtime = source.Processes().Select(process => process.LoadedDotNetRuntime()).Single(found => found != null);
var collections = runtime.GC.GCs.Where(collection => collection.IsComplete).ToList();
Console.WriteLine(JsonSerializer.Serialize(new
{
    methods = runtime.JIT.Stats().Count,
    jit_seconds = runtime.JIT.Stats().TotalCpuTimeMSec / 1000,
    collections = Enumerable.Range(0, 3).Select(generation => collections.Count(found => found.Generation == generation)),
    pause_seconds = runtime.GC.Stats().TotalPauseTimeMSec / 1000,
    events_lost = source.EventsLost,
}));
