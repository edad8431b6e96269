/* The source that reads the standing EventPipe sessions of local processes, however many, on the reader's thread. Each
 * session is a trace of its own. The reader owns the source, and the source borrows each attachment. */
#pragma once

#include "eventpipe/watch/attachment.h"
#include "ingest/reader.h"

struct watch_source;

struct watch_source *watch_source_open(struct reader *reader);

/* From any thread. Reads that open attachment until its stream ends, or until it is unwanted and has been stopped. */
void watch_source_add(struct watch_source *source, struct attachment *attachment);
