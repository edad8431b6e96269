/* lttng-ust reads this header several times over, hence the unusual guard. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER DotNETRuntime
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "fatal_provider.h"

#if !defined(FATAL_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define FATAL_PROVIDER_H

#include <lttng/tracepoint.h>

/* Under a name that every profile enables. */
LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, GCStart, LTTNG_UST_TP_ARGS(const char *, bytes),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_array(char, bytes, bytes, 64))) /* NOLINT */

#endif

#include <lttng/tracepoint-event.h>
