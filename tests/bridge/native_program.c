/* Plays a runtime that was built for lttng-ust 2.13 and needs no bridge. Fires the numbers 0 to 99. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "native_provider.h"

int main(void)
{
    for (int number = 0; number < 100; number++)
        lttng_ust_tracepoint(DotNETRuntime, Native, number);
    return 0;
}
