using Microsoft.Win32.SafeHandles;

namespace Hazards;

static class Descriptors
{
    static readonly List<SafeFileHandle> open = new();

    public static void Open(int count)
    {
        for (int i = 0; i < count; i++)
            open.Add(File.OpenHandle("/dev/null"));
    }
}
