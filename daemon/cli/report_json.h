/* Prints a report's summary to standard output, in the API's own JSON forms. It borrows all, on the main thread. */
#pragma once

#include "cli/report_summary.h"

void report_print_json(const struct report_summary *summary, const struct api *api);
