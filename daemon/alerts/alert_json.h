/* The one JSON form of an alert, which the API, the webhooks and the checkpoint share. Any thread may call these for an
 * alert that it owns. Each result is a new reference. */
#pragma once

#include "alerts/alert.h"

json_t *alert_json(const struct alert *alert);
json_t *alerts_json(const struct alerts *alerts);

/* A row of a table of families. */
json_t *alert_cause_json(const struct alert_cause *cause);

/* Reads what alert_json() wrote. NULL if it lacks a rule, a state, or the times and the resolution of that state. Any
 * other field may be missing, so that a later version can add fields and still read this one's checkpoints. */
struct alert *alert_from_json(const json_t *json);

/* Appends each alert of the array, which may be NULL. False if one cannot be read. */
bool alerts_from_json(const json_t *array, struct alerts *alerts);
