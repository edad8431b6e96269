/* Reads source lines from a portable PDB. None of it is trusted. The bytes are borrowed, and nothing is allocated. Any
 * thread may call these. */
#pragma once

#include "capture/source/tables.h"

struct pdb {
    struct tables tables;
};

struct pdb_line {
    uint32_t document, line;
};

/* Fails unless it is a portable PDB with that id. The error is a predicate, such as "is damaged". */
bool pdb_open(struct pdb *pdb, struct cursor bytes, const uint8_t id[PDB_ID_BYTES], struct error *error);

/* The line of the statement that holds the offset. Code that the compiler has added counts as part of the statement
 * before it. False if there is none. */
bool pdb_line_at(const struct pdb *pdb, uint32_t method_token, uint32_t il_offset, struct pdb_line *ret);

/* The lowest line of the method's code. That of an async method or an iterator is found in its state machine. */
bool pdb_first_line(const struct pdb *pdb, uint32_t method_token, struct pdb_line *ret);

/* The path as the compiler saw it, not yet validated as text. False if it is damaged, empty or too long. */
bool pdb_document_path(const struct pdb *pdb, uint32_t document, char *out, size_t out_size);
