/* A profile says how much is traced. It has two halves: the keyword mask that a process starts with, and the
 * tracepoints that a session enables. Both follow from clr/event_types.h. This module names the profiles, and tells
 * which one a process runs. It has no state, so any thread may call it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each has all that the ones before it have. */
enum profile { PROFILE_NONE, PROFILE_LIGHT, PROFILE_STANDARD, PROFILE_DETAILED, PROFILE_COUNT };

#define KEYWORD_GC UINT64_C(0x1)
#define KEYWORD_GC_HANDLE UINT64_C(0x2)
#define KEYWORD_BINDER UINT64_C(0x4)
#define KEYWORD_LOADER UINT64_C(0x8)
#define KEYWORD_JIT UINT64_C(0x10)
#define KEYWORD_JIT_TRACING UINT64_C(0x1000)
#define KEYWORD_CONTENTION UINT64_C(0x4000)
#define KEYWORD_EXCEPTION UINT64_C(0x8000)
#define KEYWORD_THREADING UINT64_C(0x10000)
#define KEYWORD_TIERING UINT64_C(0x1000000000)
#define KEYWORD_READY_TO_RUN UINT64_C(0x2000000000)
#define KEYWORD_TYPE_LOAD UINT64_C(0x8000000000)
#define KEYWORD_ALLOCATION_SAMPLING UINT64_C(0x80000000000) /* replaces allocation ticks on .NET 10 */

#define DEFAULT_PROFILE "standard"
#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"

const char *profile_name(enum profile profile);
bool profile_parse(const char *name, enum profile *ret);

/* The keywords that a process must have to count as running the profile. Its mask may hold more. */
uint64_t profile_defining_keywords(enum profile profile);

/* The richest profile whose defining keywords are all among these. */
enum profile profile_of_keywords(uint64_t keywords);

/* The keywords that the runtime takes from the values of EnableEventLog and LTTngConfig, empty if unset. */
uint64_t keywords_from_variables(const char *enable_event_log, const char *lttng_config);
