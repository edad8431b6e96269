/* Reading the files of /proc/PID. For any thread. A read that blocks fails after a while, as proc_file.h says. */
#pragma once

#include "common/base.h"
#include "common/origin.h"

struct proc_path {
    char text[64];
};

struct proc_path proc_path(uint32_t pid, const char *name);

/* The start of the file, with a NUL after it. Returns its length, which is 0 on failure. */
size_t proc_read(uint32_t pid, const char *name, char *out, size_t size);

/* These two split the file at `separator`, and return NULL or a text that the caller frees: what follows `prefix` in
 * the first entry that starts with it, or the first entry that holds `part`. */
char *proc_find(uint32_t pid, const char *name, int separator, const char *prefix);
char *proc_find_mapping(uint32_t pid, const char *part);

/* DOTNET_NAME, or else COMPlus_NAME, as it started with them. */
char *proc_runtime_variable(uint32_t pid, const char *name);

/* Adds what the process's environment says. It is closed to other users. */
void proc_read_environment(uint32_t pid, struct origin *origin);

/* Fields of /proc/PID/stat, from 1. */
enum {
    STAT_PARENT = 4,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER = 14,
    STAT_SYSTEM,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_EXIT = 52,
    STAT_FIELDS
};

struct proc_stat {
    uint64_t of[STAT_FIELDS];
    uint64_t started_ns; /* on the monotonic clock, and never 0 */
    bool is_zombie;
};

bool proc_read_stat(uint32_t pid, struct proc_stat *ret);
uint64_t proc_ticks_to_ns(uint64_t ticks);

/* The pid as the process itself sees it; 0 if it is gone. */
uint32_t proc_inner_pid(uint32_t pid, bool *ret_is_nested);

#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

/* The number of its pid namespace; 0 if it is gone, or closed to us. */
uint64_t proc_pid_namespace(uint32_t pid);

/* The first number on that line of /proc/PID/status, or 0 if it cannot be read. */
uint64_t proc_status_number(uint32_t pid, const char *label, int base);

/* The whole of a file of text, or "" on failure. The caller frees it. */
char *proc_read_all(uint32_t pid, const char *name);

/* An O_PATH descriptor for what the process sees at that path, or -1 with errno. The process controls its folders, so
 * no link may lead out of its root. */
int proc_open_path(uint32_t pid, const char *path);

/* Only if that is certain. */
bool proc_lacks_file(uint32_t pid, const char *path);
