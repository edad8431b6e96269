using System.Runtime;
using System.Runtime.InteropServices;
using System.Text;

/// <summary>
/// Holds any program before its Main until a line arrives, so that a test can start a capture first. It then prints
/// how many methods are compiled. It goes through libc to leave the program's Console untouched.
/// </summary>
static class StartupHook
{
    const int StandardInput = 0, StandardOutput = 1;

    public static void Initialize()
    {
        // Nobody would release the program's children.
        Environment.SetEnvironmentVariable("DOTNET_STARTUP_HOOKS", null);
        PrintLine("ready");
        while (read(StandardInput, out byte next, 1) == 1 && next != '\n')
        {
        }
        PrintLine(JitInfo.GetCompiledMethodCount().ToString());
    }

    static void PrintLine(string text) => write(StandardOutput, Encoding.ASCII.GetBytes(text + "\n"), text.Length + 1);

    [DllImport("libc")] static extern nint read(int file, out byte buffer, nint size);
    [DllImport("libc")] static extern nint write(int file, byte[] buffer, nint size);
}
