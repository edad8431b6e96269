/* Preloaded, it makes the main thread's Nth call of malloc() fail, where N is FAILING_MALLOC. With 0 none fails, and
 * the number of calls is printed at exit. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *glibc_malloc(size_t size) __asm__("__libc_malloc");

static unsigned long calls, failing;

__attribute__((constructor)) static void begin(void)
{
    calls = 0;
    failing = strtoul(getenv("FAILING_MALLOC") ?: "0", NULL, 10);
}

__attribute__((destructor)) static void end(void)
{
    if (!failing)
        fprintf(stderr, "%lu\n", calls);
}

void *malloc(size_t size)
{
    if (gettid() != getpid() || ++calls != failing)
        return glibc_malloc(size);
    errno = ENOMEM;
    return NULL;
}
