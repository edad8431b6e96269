/* Keeps an incident for each alert that fires. It owns the thread that gathers the evidence and writes the store, so
 * that neither HTTP nor a worker waits for the disk. Only the main thread calls it, and hands that thread copies. */
#pragma once

#include "api/api.h"

#include <ev.h>

struct incident_recorder;

/* The api is borrowed, and has its store. The alerts that its list already holds are taken up. */
struct incident_recorder *incident_recorder_start(struct ev_loop *loop, const struct api *api);

/* For an alert that has fired, resolved or gained callers. It never waits. */
void incident_recorder_note(struct incident_recorder *recorder, const struct alert *alert);

/* Writes what has been noted, for a few seconds at most. The workers must still run. */
void incident_recorder_stop(struct incident_recorder *recorder);
