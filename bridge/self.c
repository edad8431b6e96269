#include "self.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define START_FIELD 22 /* of /proc/self/stat */

/* The start of the file, with a NUL after it. Returns its length, which is 0 on failure. */
static size_t read_start(const char *path, char *out, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t result = fd < 0 ? 0 : read(fd, out, size - 1);
    if (fd >= 0)
        close(fd);
    size_t length = result > 0 ? (size_t)result : 0;
    out[length] = '\0';
    return length;
}

uint64_t self_start_ticks(void)
{
    char text[1024];
    read_start("/proc/self/stat", text, sizeof text);
    const char *at = strrchr(text, ')'); /* it ends the second field, which can hold anything */
    for (int field = 3; at && field <= START_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

void self_read_origin(struct origin *origin)
{
    char text[4096], hostname[HOST_NAME_MAX + 1] = "";
    gethostname(hostname, sizeof hostname);
    origin_take_environment(origin, environ, hostname);
    origin_take_command(origin, text, read_start("/proc/self/cmdline", text, sizeof text));
    read_start("/proc/self/cgroup", text, sizeof text);
    origin_take_cgroups(origin, text);
}
