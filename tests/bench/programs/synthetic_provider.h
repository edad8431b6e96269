/* The runtime's events under their own names, cut down to the fields that clrwatch reads. lttng-ust reads this header
 * several times over, hence the unusual guard. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER DotNETRuntime
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "synthetic_provider.h"

#if !defined(SYNTHETIC_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define SYNTHETIC_PROVIDER_H

#include <lttng/tracepoint.h>

/* clang-format off */
/* NOLINTBEGIN */
#define PACKED_EVENT(name)                                                                                             \
    LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, name, LTTNG_UST_TP_ARGS(const char *, bytes, uint32_t, size),            \
        LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, length, size)                                            \
                            lttng_ust_field_sequence(char, __data__, bytes, uint32_t, size)))
#define BARE_EVENT(name)                                                                                               \
    LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, name, LTTNG_UST_TP_ARGS(uint16_t, instance),                             \
        LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint16_t, ClrInstanceID, instance)))

PACKED_EVENT(RuntimeInformationStart)
PACKED_EVENT(ModuleLoad_V2)
PACKED_EVENT(MethodLoadVerbose_V1)
PACKED_EVENT(GCHeapStats_V2)
BARE_EVENT(GCRestartEEEnd_V1)
BARE_EVENT(AppDomainUnload_V1)

LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, AssemblyLoad_V1, LTTNG_UST_TP_ARGS(uint64_t, id, const char *, name),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, AssemblyID, id)
                        lttng_ust_field_integer(uint32_t, AssemblyFlags, 0)
                        lttng_ust_field_string(FullyQualifiedAssemblyName, name)))

LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, MethodJittingStarted_V1,
    LTTNG_UST_TP_ARGS(uint64_t, id, const char *, space, const char *, name, const char *, signature),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, MethodID, id)
                        lttng_ust_field_integer(uint32_t, MethodILSize, 40)
                        lttng_ust_field_string(MethodNamespace, space)
                        lttng_ust_field_string(MethodName, name)
                        lttng_ust_field_string(MethodSignature, signature)))

LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, GCSuspendEEBegin_V1, LTTNG_UST_TP_ARGS(uint32_t, reason),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, Reason, reason)))

LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, GCStart_V2, LTTNG_UST_TP_ARGS(uint32_t, number),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, Count, number)
                        lttng_ust_field_integer(uint32_t, Depth, 0)
                        lttng_ust_field_integer(uint32_t, Reason, 0)
                        lttng_ust_field_integer(uint32_t, Type, 0)))

LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, GCEnd_V1, LTTNG_UST_TP_ARGS(uint32_t, number),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, Count, number)
                        lttng_ust_field_integer(uint32_t, Depth, 0)))

LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, GCAllocationTick_V4, LTTNG_UST_TP_ARGS(const char *, type),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, AllocationKind, 0)
                        lttng_ust_field_integer(uint64_t, AllocationAmount64, 100000)
                        lttng_ust_field_string(TypeName, type)))

LTTNG_UST_TRACEPOINT_EVENT(DotNETRuntime, ExceptionCatchStart, LTTNG_UST_TP_ARGS(const char *, method),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_string(MethodName, method)))
/* NOLINTEND */
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
