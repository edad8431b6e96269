/* What the parts of `clrwatch doctor` share. */
#pragma once

#include "cli/client.h"
#include "proc/proc.h"

struct checks {
    const struct settings *settings;
    json_t *status, *processes; /* from the daemon; NULL if it does not answer */
    uint32_t daemon_pid;        /* 0 unless it runs here */
    size_t problems;
};

enum grade { GRADE_OK, GRADE_NOTE, GRADE_PROBLEM };

/* Prints one finding. `mend` is a command, or NULL for one that is fine. */
void checks_report(struct checks *checks, enum grade grade, const char *mend, const char *format, ...) PRINTF_LIKE(4);

void examine_host(struct checks *checks, const struct error *no_answer);

/* The pid 0 stands for every .NET process. */
void examine_processes(struct checks *checks, uint32_t only);

/* If the bridge found no room for the tracer in that process, says why and returns true. */
bool explain_lack_of_room(struct checks *checks, uint32_t pid);

static inline const char *text_at(const json_t *object, const char *path)
{
    return json_string_value(json_get_path(object, path)) ?: "";
}

/* The first number on that line of /proc/PID/status. */
uint64_t proc_status_number(uint32_t pid, const char *label, int base);
