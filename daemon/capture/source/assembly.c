#include "capture/source/assembly.h"

#define ZLIB_CONST
#include <zlib.h>

#define DOS_SIGNATURE 0x5A4D           /* "MZ" */
#define PE_SIGNATURE 0x4550            /* "PE" */
#define CODE_VIEW_SIGNATURE 0x53445352 /* "RSDS" */
#define EMBEDDED_SIGNATURE 0x4244504D  /* "MPDB" */
#define PE_HEADER_POINTER 0x3C
#define PE32_PLUS 0x20B
#define SECTION_BYTES 40
#define MAX_SECTIONS 96

enum { DIRECTORY_DEBUG = 6, DIRECTORY_CLI = 14 };
enum { DEBUG_CODE_VIEW = 2, DEBUG_EMBEDDED_PDB = 17 };
enum { METHOD_ADDRESS = 0 };
enum { BODY_FORMAT_MASK = 0x3, BODY_TINY = 0x2, BODY_FAT = 0x3 };

/* From an address of the loaded image to the end of its section. */
static struct cursor bytes_at(const struct assembly *assembly, uint32_t address)
{
    for (struct cursor c = assembly->sections; cursor_take(&c, 12);) { /* the name, and the size when loaded */
        uint32_t start = cursor_u32(&c), size = cursor_u32(&c), offset = cursor_u32(&c);
        cursor_take(&c, 16);
        if (address >= start && address - start < size)
            return cursor_part(assembly->file, (size_t)offset + (address - start), size - (address - start));
    }
    return cursor_part(assembly->file, 0, 0);
}

/* What the address and the size at that offset lead to. */
static struct cursor directory_at(const struct assembly *assembly, struct cursor header, size_t offset)
{
    cursor_take(&header, offset);
    uint32_t address = cursor_u32(&header), size = cursor_u32(&header);
    return cursor_part(bytes_at(assembly, address), 0, size);
}

/* Returns whether an entry has the id. Precompiled code has a second entry, for its native symbols. */
static bool read_debug_entries(struct assembly *assembly, struct cursor entries, const uint8_t *pdb_id)
{
    bool has_id = false;
    while (cursor_take(&entries, 12)) { /* flags, time stamp and version */
        uint32_t type = cursor_u32(&entries), size = cursor_u32(&entries);
        cursor_u32(&entries);
        struct cursor data = cursor_part(assembly->file, cursor_u32(&entries), size);
        uint32_t signature = cursor_u32(&data);
        if (type == DEBUG_EMBEDDED_PDB && signature == EMBEDDED_SIGNATURE)
            assembly->embedded_pdb = data;
        const uint8_t *id = cursor_take(&data, PDB_ID_BYTES);
        if (type == DEBUG_CODE_VIEW && signature == CODE_VIEW_SIGNATURE && id)
            has_id |= memcmp(id, pdb_id, PDB_ID_BYTES) == 0;
    }
    return has_id;
}

bool assembly_open(struct assembly *assembly, struct cursor bytes, const uint8_t pdb_id[PDB_ID_BYTES],
                   struct error *error)
{
    *assembly = (struct assembly){ .file = bytes };
    struct cursor dos = bytes, c = bytes;
    bool is_executable = cursor_u16(&dos) == DOS_SIGNATURE;
    cursor_take(&dos, PE_HEADER_POINTER - dos.offset);
    cursor_take(&c, cursor_u32(&dos));
    is_executable &= cursor_u32(&c) == PE_SIGNATURE;
    cursor_u16(&c); /* the machine */
    size_t section_count = cursor_u16(&c);
    cursor_take(&c, 12);
    size_t optional_size = cursor_u16(&c);
    cursor_u16(&c);
    struct cursor optional = cursor_part(c, c.offset, optional_size);
    assembly->sections = cursor_part(c, c.offset + optional_size, section_count * SECTION_BYTES);
    if (!is_executable || c.overrun || assembly->sections.overrun || section_count > MAX_SECTIONS)
        return fail(error, "is damaged, or is not an assembly");

    cursor_take(&optional, cursor_u16(&optional) == PE32_PLUS ? 110 : 94); /* up to the directories */
    if (!read_debug_entries(assembly, directory_at(assembly, optional, 8 * DIRECTORY_DEBUG), pdb_id))
        return fail(error, "has been replaced since it was loaded");
    struct cursor cli_header = directory_at(assembly, optional, 8 * DIRECTORY_CLI);
    if (!tables_open(&assembly->tables, directory_at(assembly, cli_header, 8)))
        memset(assembly->tables.rows, 0, sizeof assembly->tables.rows);
    return true;
}

bool assembly_inflate_pdb(const struct assembly *assembly, size_t max_bytes, struct buffer *out, struct error *error)
{
    struct cursor c = assembly->embedded_pdb;
    uint32_t size = cursor_u32(&c);
    if (size > max_bytes)
        return fail(error, "is larger than %s", size_format((double)max_bytes).text);
    if (size == 0)
        return fail(error, "is damaged");
    z_stream stream = { .next_in = c.data + c.offset,
                        .avail_in = (uInt)cursor_left(&c),
                        .next_out = buffer_room(out, size),
                        .avail_out = size };
    bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    out->size = stream.total_out;
    return is_whole || fail(error, "is damaged");
}

struct cursor assembly_method_il(const struct assembly *assembly, uint32_t method_token)
{
    uint32_t row = token_table(method_token) == TABLE_METHOD_DEF ? token_row(method_token) : 0;
    struct cursor body = bytes_at(assembly, tables_cell(&assembly->tables, TABLE_METHOD_DEF, row, METHOD_ADDRESS));
    size_t first = cursor_uint(&body, 1), second = cursor_uint(&body, 1);
    if ((first & BODY_FORMAT_MASK) == BODY_TINY)
        return cursor_part(body, 1, first >> 2);
    cursor_u16(&body); /* the depth of the stack */
    uint32_t size = cursor_u32(&body);
    return cursor_part(body, 4 * (second >> 4), (first & BODY_FORMAT_MASK) == BODY_FAT ? size : 0);
}
