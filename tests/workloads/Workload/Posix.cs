using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Workload;

/// <summary>
/// Input and output straight through libc. The class library's own would be recompiled as it gets hot, at moments
/// that the report cannot foresee. AggressiveOptimization methods are compiled once and never again.
/// </summary>
static unsafe class Posix
{
    public const int StandardInput = 0, StandardOutput = 1, NoFile = -1;

    /// <summary>Offset of d_name in struct dirent on 64-bit Linux.</summary>
    public const int EntryNameOffset = 19;

    public static void PrintLine(string text)
    {
        byte[] line = Encoding.UTF8.GetBytes(text + "\n");
        fixed (byte* start = line)
            write(StandardOutput, start, line.Length);
    }

    public static void AwaitLine() => SkipLine(StandardInput);

    /// <summary>In native code, where the runtime cannot turn the fault into an exception.</summary>
    public static void ReadNullPointer() => strlen(null);

    /// <summary>Also returns at the end of the input, so an abandoned workload ends.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    public static void SkipLine(int file)
    {
        byte next = 0;
        while (read(file, &next, 1) == 1 && next != '\n')
        {
        }
    }

    [DllImport("libc")] public static extern nint read(int file, byte* buffer, nint size);
    [DllImport("libc")] public static extern nint write(int file, byte* buffer, nint size);
    [DllImport("libc")] public static extern int openat(int folder, byte* path, int flags);
    [DllImport("libc")] public static extern int close(int file);
    [DllImport("libc")] public static extern void* opendir(byte* path);
    [DllImport("libc")] public static extern byte* readdir(void* folder);
    [DllImport("libc")] public static extern int dirfd(void* folder);
    [DllImport("libc")] public static extern int closedir(void* folder);
    [DllImport("libc")] public static extern int usleep(uint microseconds);
    [DllImport("libc")] public static extern nuint strlen(byte* text);
}
