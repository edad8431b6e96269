#pragma once

#include "common/json.h"

/* Prints the JSON report for people, so that the two formats cannot disagree. */
void report_print(const json_t *report);
