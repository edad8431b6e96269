/* What the fuzzers share. */
#pragma once

#include "common/cursor.h"
#include "ctf/packet.h"

#include <assert.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The metadata of the recording that the seeds were cut from. */
const struct ctf_trace *recorded_trace(void);

/* In a block of exactly that size, so that the sanitizer sees a read past it. The caller frees it. */
uint8_t *exact_copy(const uint8_t *data, size_t size);

/* A u16 length and that many bytes, or as many as are left. */
struct cursor take_chunk(struct cursor *input);

/* NULL if the bytes do not start with a packet's header. */
struct ctf_packet *parse_packet(const struct ctf_trace *trace, const uint8_t *data, size_t size);

/* Reads the event as a worker would: from a copy of its payload, field by field. */
void read_fields(const struct ctf_event *event);

/* Reads every event that it can, and every field of those. */
void read_packet(const struct ctf_trace *trace, const uint8_t *data, size_t size);
