// Opens a .trace.zip with PerfView's library. For each process and event name it prints, as JSON, how many such events
// there are and how many seconds lie between the trace's first event and the last of them.
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;

var tallies = new Dictionary<int, Dictionary<string, Tally>>();
using var source = new CtfTraceEventSource(args[0]);
source.Clr.All += traceEvent =>
{
    tallies.TryAdd(traceEvent.ProcessID, []);
    Dictionary<string, Tally> ofProcess = tallies[traceEvent.ProcessID];
    int count = ofProcess.GetValueOrDefault(traceEvent.EventName).Count + 1;
    ofProcess[traceEvent.EventName] = new Tally(count, traceEvent.TimeStampRelativeMSec / 1000);
};
source.Process();
Console.WriteLine(JsonSerializer.Serialize(tallies));

readonly record struct Tally(int Count, double LastSeconds);
