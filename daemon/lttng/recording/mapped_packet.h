/* Packets that are read where the kernel keeps their file, since copying them costs as much as all their statistics.
 *
 * If the file is cut short while such a packet is being read, the program says so and exits. So this is for commands
 * that only read a recording, and never for the daemon. Only the main thread may call it, and read the packets. */
#pragma once

#include "ctf/packet.h"
#include "lttng/recording/recording.h"

/* NULL if these bytes have to be copied. Call it right after a read of the same file, which has opened it. */
struct ctf_packet *mapped_packet_new(const struct recording *recording, const struct recording_file *file,
                                     uint64_t offset, size_t size);
