/* Prints a report's summary to standard output, for people. It borrows all, on the main thread. */
#pragma once

#include "cli/report_summary.h"

void report_print_text(const struct report_summary *summary, const struct links *links);
