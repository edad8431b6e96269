/* The part of /metrics that is about the processes. It reads only their snapshots, on the render thread. */
#pragma once

#include "api/exposition.h"
#include "api/query.h"

/* Returns how many processes the limit has left out. */
size_t write_process_metrics(struct exposition *e, const struct roster *roster, size_t limit);
