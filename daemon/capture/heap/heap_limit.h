/* The limit of a process's managed heap. No event tells it, so it is worked out as the runtime does at its start: from
 * the environment, runtimeconfig.json and the cgroup. Any thread may call these. */
#pragma once

#include "common/base.h"
#include "common/json.h"

struct heap_settings {
    const char *environment; /* NAME=VALUE, each with a NUL after it */
    size_t environment_size;
    const json_t *properties; /* configProperties of runtimeconfig.json; NULL if that file was not found */
    uint64_t host_bytes;
    uint64_t cgroup_bytes; /* 0 without a limit */
};

/* 0 if it has none, or if that depends on a file that was not found. */
uint64_t heap_limit_of(const struct heap_settings *settings);

/* A shared block. The file may lie on a file system that hangs, so a thread of its own reads it. */
struct heap_limit_search;

/* NULL if too many searches are under way. */
struct heap_limit_search *heap_limit_search_start(uint32_t pid, uint64_t cgroup_bytes);

/* 0 until it has found one. */
uint64_t heap_limit_found(const struct heap_limit_search *search);

/* Searches, and blocks for up to a few seconds. False if that was not enough. */
bool heap_limit_await(uint32_t pid, uint64_t cgroup_bytes, uint64_t *ret);

/* The start of an EventPipe session runs managed code, and .NET 9 has aborted when that found no memory. So none is
 * started unasked while this holds. Give 0 for a limit that is not known yet; the call may then block likewise. */
bool heap_is_too_full_for_session(uint32_t pid, uint64_t limit_bytes, double *ret_share);

/* False once the heap is exhausted, when even a person's request is refused. It may block likewise. */
bool heap_has_room_for_session(uint32_t pid, struct error *error);
