/* Reads the tables and heaps of ECMA-335 metadata, which assemblies and portable PDBs both hold. None of it is trusted:
 * whatever lies out of bounds reads as zero or as empty. The bytes are borrowed, and nothing is allocated. Any thread
 * may call these.
 *
 *     root    "BSJB", 8 bytes, u32 n, n bytes of version, u16, u16 count, count times (u32 offset, u32 size, name)
 *     "#~"    6 bytes, u8 which heaps are large, u8, u64 which tables exist, u64, u32 rows of each, the rows
 *     "#Pdb"  16 bytes of id, 8 bytes, u64 which tables the assembly has, u32 rows of each
 */
#pragma once

#include "clr/event.h"
#include "common/base.h"

enum table_id {
    TABLE_TYPE_REF = 0x01,
    TABLE_TYPE_DEF = 0x02,
    TABLE_METHOD_DEF = 0x06,
    TABLE_MEMBER_REF = 0x0A,
    TABLE_TYPE_SPEC = 0x1B,
    TABLE_METHOD_SPEC = 0x2B,
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD_DEBUG = 0x31,
    TABLE_STATE_MACHINE = 0x36,
    TABLE_LIMIT = 64
};

struct tables {
    struct cursor strings, blobs;
    const uint8_t *pdb_id; /* PDB_ID_BYTES; NULL unless it is a PDB */
    uint8_t large_heaps;
    uint32_t row_counts[TABLE_LIMIT]; /* of a PDB, the assembly's too, which decide the width of an index */
    struct cursor rows[TABLE_LIMIT];
};

/* A token is a table in its top byte, and a row, counted from 1, in the rest. */
static inline unsigned token_table(uint32_t token)
{
    return token >> 24;
}

static inline uint32_t token_row(uint32_t token)
{
    return token & 0xFFFFFF;
}

/* False if the bytes are not metadata, or are cut short. */
bool tables_open(struct tables *tables, struct cursor bytes);

/* The rows that the table has in these bytes. */
uint32_t tables_count(const struct tables *tables, enum table_id table);

uint32_t tables_cell(const struct tables *tables, enum table_id table, uint32_t row, unsigned column);
const char *tables_string(const struct tables *tables, uint32_t index);
struct cursor tables_blob(const struct tables *tables, uint32_t index);

/* A part of the bytes. It is empty and overrun if it does not lie inside them. */
struct cursor cursor_part(struct cursor whole, size_t offset, size_t size);

/* The compressed integers of a blob. A malformed one overruns the cursor. */
uint32_t blob_unsigned(struct cursor *blob);
int32_t blob_signed(struct cursor *blob);
