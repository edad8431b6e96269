/* Whether an LTTng daemon is at work, within a second and without asking anything of it. These keep no state, so any
 * thread that may wait can call them.
 *
 * The kernel accepts connections for a frozen daemon too. But only one that runs hangs up on a client that has closed
 * its own half without a word. */
#pragma once

#include <stdint.h>

enum probe_result {
    PROBE_FINE, /* or nothing can be said against it: its socket is elsewhere, or closed to us */
    PROBE_REFUSED,
    PROBE_SILENT,
};

enum probe_result probe_port(uint64_t port); /* on 127.0.0.1 */
enum probe_result probe_socket(const char *folder, const char *name);
