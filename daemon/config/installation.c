#include "config/installation.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

char *bridge_folder(struct error *error)
{
    static const char *const places[] = { "bridge", CLRWATCH_BRIDGE_FROM_BINDIR };
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    const char *home = program ? dirname(program) : ".";
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *file = must_format("%s/%s/" BRIDGE_FILE, home, places[i]);
        AUTO_FREE char *folder = must_format("%s/%s", home, places[i]);
        if (access(file, R_OK) < 0)
            continue;
        if (!strpbrk(folder, ":;"))
            return realpath(folder, NULL);
        fail(error, "the dynamic loader cannot take the bridge from a path with a colon or semicolon: %s", file);
        return NULL;
    }
    fail(error, "the bridge " BRIDGE_FILE " is neither in %s/%s nor in %s/%s", home, places[0], home, places[1]);
    return NULL;
}
