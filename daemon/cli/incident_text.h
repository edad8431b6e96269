/* Incidents as plain text, from the API's JSON. These print to standard output, on the main thread. */
#pragma once

#include "common/json.h"

/* A line for each, from the answer of /api/v1/incidents. */
void print_incident_list(const json_t *answer);

/* In a form that can be pasted into a ticket. */
void print_incident(const json_t *incident);
