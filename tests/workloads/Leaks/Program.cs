// Holds memory in known ways. Usage: Leaks.dll STEP... It runs the steps and prints "ready", and does the same for each
// line of steps on its input. A step is NAME:COUNT.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Leaks;

sealed class Session(int id)
{
    public readonly byte[] State = new byte[1000];
    public readonly string User = $"secret-user-{id}";
}

sealed class Subscriber
{
    readonly long[] history = new long[50];

    public void OnPriceChanged() => history[0]++;
}

sealed class Link(Link? next)
{
    public readonly Link? Next = next;
}

sealed class Attachment
{
    public readonly int[] Data = new int[100];
}

sealed class Handled;

sealed class Local;

static class Program
{
    static readonly Dictionary<int, Session> OpenSessions = [];
    static readonly ConditionalWeakTable<Session, Attachment> Attachments = new();
    static readonly List<byte[]> Blocks = [];
    static readonly List<WeakReference> Watched = [];
    static Session? newestSession;
    static Link? chain;

    static event Action? PriceChanged;

    static void Main(string[] args)
    {
        List<Local> locals = [];
        for (string? line = string.Join(' ', args); line != null; line = Console.ReadLine())
        {
            foreach (string[] step in line.Split(' ', StringSplitOptions.RemoveEmptyEntries).Select(s => s.Split(':')))
                for (int left = int.Parse(step[1]); left > 0; left--)
                    Run(step[0], locals);
            Console.WriteLine("ready");
        }
        PriceChanged?.Invoke();
        GC.KeepAlive(locals);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Run(string step, List<Local> locals)
    {
        switch (step)
        {
            case "sessions": OpenSessions[OpenSessions.Count] = newestSession = new Session(OpenSessions.Count); break;
            case "attach": Attachments.Add(OpenSessions[Watched.Count], new Attachment()); goto case "watch";
            case "watch": Watched.Add(new WeakReference(newestSession)); break;
            case "subscribers": PriceChanged += new Subscriber().OnPriceChanged; break;
            case "links": chain = new Link(chain); break;
            case "handles": GCHandle.Alloc(new Handled()); break;
            case "locals": locals.Add(new Local()); break;
            case "blocks": AddBlock(); break;
            case "report": Report(); break;
            default: throw new ArgumentException($"no step is called {step}");
        }
    }

    static void AddBlock()
    {
        Blocks.Add(new byte[100_000]);
        Array.Fill(Blocks[^1], (byte)1);
    }

    static void Report() => Console.WriteLine(
        $$"""{"collections": {{GC.CollectionCount(0)}}, "full_collections": {{GC.CollectionCount(2)}}, """ +
        $$""" "pause_seconds": {{GC.GetTotalPauseDuration().TotalSeconds}}, "heap_bytes": {{GC.GetTotalMemory(false)}}, """ +
        $$""" "methods": {{System.Runtime.JitInfo.GetCompiledMethodCount()}}}""");
}
