/* Is killed after the tracer has reserved room for an event and before it commits it, which stalls that CPU's buffer.
 * With an argument it only stops there, and finishes the event once it is continued. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "fatal_provider.h"

#include <signal.h>
#include <sys/mman.h>

#define PAYLOAD_SIZE 4096

static char *payload;
static int interruption;

static void interrupt(int number)
{
    (void)number;
    raise(interruption);
    mprotect(payload, PAYLOAD_SIZE, PROT_READ); /* NOLINT(bugprone-signal-handler,cert-sig30-c): a bare system call */
}

int main(int argc, char **argv)
{
    (void)argv;
    interruption = argc > 1 ? SIGSTOP : SIGKILL;
    signal(SIGSEGV, interrupt);
    payload = mmap(NULL, PAYLOAD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lttng_ust_tracepoint(DotNETRuntime, GCStart, payload);
    return 0;
}
