using System.Reflection;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

namespace Shop;

/// <summary>A script engine that compiles an assembly for each job.</summary>
class Scripts(string folder)
{
    readonly MetadataReference[] references = [MetadataReference.CreateFromFile(typeof(object).Assembly.Location)];

    /// <summary>Each assembly has a file and a name of its own, as an ordinary one has.</summary>
    public void RunFromNewFile(int job)
    {
        var steps = Enumerable.Range(0, 30).ToList();
        string name = $"Job{Guid.NewGuid():N}", path = Path.Combine(folder, $"{name}.dll");
        File.WriteAllBytes(path, Compile(name, $$"""
            {{string.Concat(steps.Select(step => $"static int Step{step}() => {job};"))}}
            public static int Run() => {{string.Join(" + ", steps.Select(step => $"Step{step}()"))}};
            """));
        EntryOf(Assembly.LoadFrom(path))(); // guilty: script-files
        File.Delete(path);
    }

    /// <summary>Most of what is compiled is the framework's own generic code, over the script's struct.</summary>
    public void RunWithOwnStruct(int job)
    {
        byte[] image = Compile($"Job{job}", $$"""
            struct Row { public int Amount; }
            public static int Run()
            {
                var rows = new System.Collections.Generic.List<Row> { new Row { Amount = {{job}} }, new Row() };
                rows.Sort((a, b) => a.Amount - b.Amount);
                var byAmount = new System.Collections.Generic.Dictionary<int, Row>();
                foreach (var row in rows) byAmount[row.Amount] = row;
                return byAmount.Count;
            }
            """);
        EntryOf(Assembly.Load(image))(); // guilty: script-structs
    }

    static Func<int> EntryOf(Assembly script) => script.GetType("Script")!.GetMethod("Run")!.CreateDelegate<Func<int>>();

    byte[] Compile(string name, string members)
    {
        using var image = new MemoryStream();
        var result = CSharpCompilation.Create(name, [CSharpSyntaxTree.ParseText($"public static class Script {{ {members} }}")],
            references, new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, concurrentBuild: false)).Emit(image);
        return result.Success ? image.ToArray() : throw new InvalidOperationException(string.Join("\n", result.Diagnostics));
    }
}
