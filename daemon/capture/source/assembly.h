/* Reads an assembly's file: the id of its PDB, the PDB itself if it is embedded, and the IL of its methods. None of it
 * is trusted. The bytes are borrowed. Any thread may call these. */
#pragma once

#include "capture/source/tables.h"
#include "common/buffer.h"

struct assembly {
    struct cursor file, sections;
    struct cursor embedded_pdb; /* compressed; empty if there is none */
    struct tables tables;       /* without rows if the metadata cannot be read */
};

/* Fails unless it is an assembly whose PDB has that id. Errors here are predicates, such as "is damaged". */
bool assembly_open(struct assembly *assembly, struct cursor bytes, const uint8_t pdb_id[PDB_ID_BYTES],
                   struct error *error);

/* Fills an empty buffer, which the caller clears. */
bool assembly_inflate_pdb(const struct assembly *assembly, size_t max_bytes, struct buffer *out, struct error *error);

/* Empty if the method has none. */
struct cursor assembly_method_il(const struct assembly *assembly, uint32_t method_token);
