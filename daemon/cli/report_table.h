/* Prints the table that opens a report, with a line for each process. It borrows all, on the main thread. */
#pragma once

#include "cli/report_summary.h"

void report_print_table(const struct report_summary *summary);
