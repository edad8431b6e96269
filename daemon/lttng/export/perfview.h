/* What PerfView's reader, TraceEvent, needs of a trace beyond valid CTF 1.8. It keeps no state. */
#pragma once

#include "common/buffer.h"
#include "ctf/packet.h"

/* It reads only the stream files whose names start so and end in a number. */
#define PERFVIEW_STREAM_PREFIX "channel0_"

/* It crashes on a stream that has event contexts but no `procname`. This declares one of no length, which leaves every
 * event as it is. Metadata in any other form than CTF 1.8's packets is not changed. */
void perfview_adapt_metadata(struct buffer *metadata);

/* It ignores the time at which a packet begins, so the first event of a stream has to carry all of its own, and not
 * only the low bits. This appends the packet, which has to be whole, with that event's header widened if need be. */
void perfview_append_first_packet(struct buffer *out, const struct ctf_packet *packet);
