#include "debug.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void debug(const char *format, ...)
{
    const char *setting = getenv("CLRWATCH_BRIDGE_DEBUG");
    if (!setting || strcmp(setting, "1") != 0)
        return;

    char message[512];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses va_start after its first file */
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Not through stderr's FILE, which another thread may hold locked while the process exits. */
    dprintf(STDERR_FILENO, "clrwatch-bridge: %s\n", message);
}
