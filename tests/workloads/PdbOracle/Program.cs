// Prints what System.Reflection.Metadata reads from an assembly and its PDB, in the form of tests/tools/pdb_dump.c.
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

using var output = new StreamWriter(Console.OpenStandardOutput());
using var image = new PEReader(File.OpenRead(args[0]));
if (!image.TryOpenAssociatedPortablePdb(args[0], path => File.Exists(path) ? File.OpenRead(path) : null,
                                        out var provider, out _))
    return 1;
MetadataReader assembly = image.GetMetadataReader(), pdb = provider!.GetMetadataReader();
var opcodes = typeof(OpCodes).GetFields(BindingFlags.Public | BindingFlags.Static)
    .Select(field => (OpCode)field.GetValue(null)!).ToDictionary(opcode => (ushort)opcode.Value);
var machines = new Dictionary<MethodDefinitionHandle, MethodDefinitionHandle>();
foreach (var method in assembly.MethodDefinitions)
    machines[pdb.GetMethodDebugInformation(method).GetStateMachineKickoffMethod()] = method;

output.WriteLine(Convert.ToHexString(pdb.DebugMetadataHeader!.Id.AsSpan()[..16]));
foreach (var method in assembly.MethodDefinitions)
{
    var points = PointsOf(method);
    var own = points.Count == 0 && machines.TryGetValue(method, out var machine) ? PointsOf(machine) : points;
    var first = own.Where(point => point.Document == own[0].Document).OrderBy(point => point.StartLine);
    output.WriteLine($"{MetadataTokens.GetToken(method):X8} {Place(first)}");
    foreach (var (offset, target) in CallsOf(method))
        output.WriteLine($"  {offset} {NameOf(target)} {Place(points.Where(point => point.Offset <= offset).Reverse())}");
}
return 0;

List<SequencePoint> PointsOf(MethodDefinitionHandle method) =>
    pdb.GetMethodDebugInformation(method).GetSequencePoints().Where(point => !point.IsHidden && point.StartLine > 0).ToList();

string Place(IEnumerable<SequencePoint> points) =>
    points.Select(point => $"{pdb.GetString(pdb.GetDocument(point.Document).Name)}:{point.StartLine}").FirstOrDefault("-");

IEnumerable<(int, EntityHandle)> CallsOf(MethodDefinitionHandle method)
{
    int address = assembly.GetMethodDefinition(method).RelativeVirtualAddress;
    byte[] il = address == 0 ? [] : image.GetMethodBody(address).GetILBytes()!;
    for (int at = 0; at < il.Length;)
    {
        var opcode = opcodes[il[at] == 0xFE ? (ushort)(0xFE00 | il[at + 1]) : il[at]];
        if (opcode == OpCodes.Call || opcode == OpCodes.Callvirt || opcode == OpCodes.Newobj)
            yield return (at, MetadataTokens.EntityHandle(BitConverter.ToInt32(il, at + 1)));
        at += opcode.Size + opcode.OperandType switch
        {
            OperandType.InlineNone => 0,
            OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => 1,
            OperandType.InlineVar => 2,
            OperandType.InlineI8 or OperandType.InlineR => 8,
            OperandType.InlineSwitch => 4 + 4 * BitConverter.ToInt32(il, at + 1),
            _ => 4,
        };
    }
}

string NameOf(EntityHandle handle)
{
    switch (handle.Kind)
    {
    case HandleKind.MethodSpecification:
        return NameOf(assembly.GetMethodSpecification((MethodSpecificationHandle)handle).Method);
    case HandleKind.MethodDefinition:
        var method = assembly.GetMethodDefinition((MethodDefinitionHandle)handle);
        return $"{NameOf(method.GetDeclaringType())}/{assembly.GetString(method.Name)}";
    case HandleKind.MemberReference:
        var member = assembly.GetMemberReference((MemberReferenceHandle)handle);
        string parent = member.Parent.Kind == HandleKind.MethodDefinition ? "/" : NameOf(member.Parent);
        return $"{parent}/{assembly.GetString(member.Name)}";
    case HandleKind.TypeDefinition:
        var type = assembly.GetTypeDefinition((TypeDefinitionHandle)handle);
        return $"{assembly.GetString(type.Namespace)}/{assembly.GetString(type.Name)}";
    case HandleKind.TypeReference:
        var reference = assembly.GetTypeReference((TypeReferenceHandle)handle);
        return $"{assembly.GetString(reference.Namespace)}/{assembly.GetString(reference.Name)}";
    case HandleKind.TypeSpecification:
        var blob = assembly.GetBlobReader(assembly.GetTypeSpecification((TypeSpecificationHandle)handle).Signature);
        if (blob.ReadSignatureTypeCode() != SignatureTypeCode.GenericTypeInstance)
            return "/";
        blob.ReadSignatureTypeCode();
        return NameOf(blob.ReadTypeHandle());
    default:
        return "/";
    }
}
