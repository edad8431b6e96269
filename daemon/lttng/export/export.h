/* Copies a time range of a relay's files into a zip. It only reads those files and talks to no daemon, so the session
 * and its viewer notice nothing. It blocks the calling thread, and logs what it has to leave out as warnings. */
#pragma once

#include "common/base.h"

struct export_request {
    const char *relay_folder;
    const char *session; /* a shell pattern */
    uint64_t from_unix_ns, to_unix_ns;
};

struct export_summary {
    uint64_t events;
    uint64_t first_unix_ns, last_unix_ns; /* of those events */
};

/* Packets are copied whole, so some events just outside the range come along. Fails if none lies within it. */
bool export_write(const struct export_request *request, int zip_fd, struct export_summary *ret, struct error *error);
