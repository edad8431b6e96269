/* Is killed after the tracer has reserved room for an event and before it commits it, which stalls that CPU's buffer.
 */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "fatal_provider.h"

#include <signal.h>
#include <sys/mman.h>

static void die(int number)
{
    raise(SIGKILL);
    (void)number;
}

int main(void)
{
    signal(SIGSEGV, die);
    const char *unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lttng_ust_tracepoint(DotNETRuntime, GCStart, unreadable);
    return 1;
}
