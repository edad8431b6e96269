namespace Hazards;

/// <summary>Legal code that tracing can harm. Runs the steps on the command line in order.</summary>
static class Program
{
    static void Main(string[] steps)
    {
        foreach (string step in steps)
        {
            string[] parts = step.Split(':');
            Run(parts[0], parts.Length > 1 ? int.Parse(parts[1]) : 1);
        }
    }

    static void Run(string step, int number)
    {
        switch (step)
        {
            case "no-message": NullStrings.ThrowWithoutMessage(); break;
            case "context-handler": NullStrings.DeclineInLoadContext(); break;
            case "domain-handler": NullStrings.DeclineInAppDomain(); break;
            case "load-from": NullStrings.FailAfterLoadFrom(); break;

            case "pins": Heap.KeepPinned(number); break;
            case "collect": Heap.Collect(2, number); break;
            case "collect-young": Heap.Collect(0, number); break;
            case "background": Heap.CollectInBackground(number); break;
            case "weak": Heap.AddWeakHandles(number); break;
            case "timed-collect": Console.WriteLine(Heap.MedianCollectionNanoseconds(number)); break;
            case "alloc": Heap.AllocateMegabytes(typeof(byte), number); break;
            case "nested": Heap.AllocateMegabytes(Heap.NestedPair(number), 1); break;
            case "chained": Heap.AllocateMegabytes(Heap.NestedList(number), 1); break;
            case "descriptors": Descriptors.Open(number); break;

            case "ready": Console.WriteLine("ready"); break;
            case "wait": Console.ReadLine(); break;
            default: throw new ArgumentException($"unknown step: {step}");
        }
    }
}
