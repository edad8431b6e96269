/* Reads one standing session into a feed, moves its time on while the process is idle, and stops it when it is no
 * longer wanted. The source owns its streams, and calls them on the reader's thread. */
#pragma once

#include "eventpipe/watch/attachment.h"
#include "ingest/reader.h"

struct watch_stream;

struct watch_stream *watch_stream_open(struct reader *reader, struct attachment *attachment);

/* Call a few times a second. False once there is nothing left but to close it. */
bool watch_stream_tick(struct watch_stream *stream);

/* Stops the session, closes the trace, gives the attachment back and frees the stream. */
void watch_stream_close(struct watch_stream *stream);
