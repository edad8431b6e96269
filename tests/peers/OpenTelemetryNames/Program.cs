// Serves OpenTelemetry's runtime metrics on a loopback port, after some collections, until its input ends.
using OpenTelemetry;
using OpenTelemetry.Metrics;

using MeterProvider provider = Sdk.CreateMeterProviderBuilder()
    .AddRuntimeInstrumentation()
    .AddPrometheusHttpListener(options => (options.Host, options.Port) = ("127.0.0.1", int.Parse(args[0])))
    .Build();
foreach (int generation in (int[])[0, 0, 0, 1, 1, 2])
    GC.Collect(generation);
try
{
    throw new InvalidOperationException();
}
catch (InvalidOperationException)
{
    Console.WriteLine("ready");
}
Console.ReadLine();
