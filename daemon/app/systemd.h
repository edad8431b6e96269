/* What systemd is told. Without systemd, all of it does nothing. The daemon owns the struct, and the main thread calls
 * all of these. */
#pragma once

#include "api/api.h"

struct service {
    uint64_t watchdog_ns, checked_ns; /* the first is 0 if there is no watchdog */
    char status[1200];
};

void service_ready(struct service *service);
void service_reloading(void); /* follow it with service_ready(), whatever comes of it */
void service_stopping(void);

/* Call every second. Renews the status line, and feeds the watchdog if every thread has made progress. */
void service_tick(struct service *service, const struct api *api, const char *problem);
