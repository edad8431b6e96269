/* A thread that samples the resources of each local process that the workers know, whatever its source of events, and
 * hands the samples to its worker. It looks once a second while any process is busy, and otherwise every five. The
 * main thread starts and stops it. */
#pragma once

#include "tracker/workers.h"

struct sampler;

/* The statistics are borrowed. */
struct sampler *sampler_start(struct stats *stats, const struct settings *settings);
void sampler_stop(struct sampler *sampler); /* accepts NULL */
