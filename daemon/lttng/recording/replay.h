/* Reads a recording into the pipeline. The thread that steps it is the reader. */
#pragma once

#include "ingest/ingest.h"

struct replay;

/* NULL if no trace in it can be read. Damage that leaves something to read is logged as a warning. */
struct replay *replay_open(struct ingest *ingest, const char *path, struct error *error);
void replay_free(struct replay *replay);

/* Reads a few megabytes and publishes the status. False once all is read and the workers have published it. */
bool replay_step(struct replay *replay);
