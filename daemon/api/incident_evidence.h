/* What goes into an incident: the API's own answers about an alert and its process. It keeps no state. It waits for
 * the process's worker, so it is not for the main loop, and the api is a copy. */
#pragma once

#include "api/api.h"
#include "store/incident_file.h"

/* Brings an incident, which may be empty, up to date with its alert. False if that has changed nothing. */
bool incident_gather(struct incident *incident, const struct api *api, const struct alert *alert);

/* For an incident whose alert was firing when an earlier daemon ended, and is unknown to this one. */
void incident_interrupt(struct incident *incident);
