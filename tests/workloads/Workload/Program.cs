namespace Workload;

/// <summary>Runs the steps on the command line in order. Steps.cs lists them.</summary>
static class Program
{
    static int Main(string[] args)
    {
        List<Action> steps;
        try
        {
            steps = Steps.Parse(args);
        }
        catch (FormatException error)
        {
            Console.Error.WriteLine($"{error.Message}\nusage: Workload.dll STEP...");
            return 2;
        }

        Report.Begin(string.Join(' ', args));
        foreach (Action step in steps)
            step();
        return 0;
    }
}
