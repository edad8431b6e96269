/* A .nettrace file. It says neither what its session enabled nor, until its end, whose it is. So opening it surveys
 * it, by stepping over all blocks of events but the last few. The caller owns the file, and uses it on one thread. */
#pragma once

#include "clr/event.h"
#include "common/origin.h"
#include "eventpipe/nettrace.h"

/* A place from which the file can be read on: its start, or a sequence point. */
struct file_mark {
    uint64_t offset, time_ns;
};

/* Others read the first group, and leave the rest alone. */
struct nettrace_file {
    int fd;
    uint64_t size;
    struct nettrace_header header;
    uint64_t keywords;  /* those that an event proves to have been enabled */
    clr_kind_set kinds; /* likewise */
    bool shows_start;   /* of the process */
    bool has_rundown;
    struct origin origin;
    char runtime_version[32]; /* empty if unknown */

    struct nettrace reader;
    struct file_mark *marks; /* owned */
    size_t mark_count;
    uint64_t rundown_offset;
    unsigned level;
    bool awaits_command, awaits_version;
};

/* By its first bytes, or else by its name. */
bool is_nettrace_file(const char *path);

struct nettrace_file *nettrace_file_open(const char *path, struct error *error);
void nettrace_file_free_at(struct nettrace_file **at); /* accepts a NULL file */

typedef void nettrace_listener(void *context, const struct nettrace_event *event);

/* Hands over the events between two times, with their stacks, in the file's order. If they take more than about
 * `max_bytes`, only evenly spaced stretches of them are read. */
void nettrace_file_sample(struct nettrace_file *file, uint64_t since_ns, uint64_t until_ns, uint64_t max_bytes,
                          nettrace_listener *listener, void *context);

/* Hands over the events of the rundown, if it has one. */
void nettrace_file_read_rundown(struct nettrace_file *file, nettrace_listener *listener, void *context);
