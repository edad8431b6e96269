#include "capture/source/tables.h"

#define SIGNATURE 0x424A5342 /* "BSJB" */
#define MAX_COLUMNS 9
#define MAX_STRING 1024
#define HAS_EXTRA_DATA 0x40 /* among the flags for large heaps */

/* The tables that only decide how wide others are. */
enum {
    TABLE_MODULE = 0x00,
    TABLE_FIELD = 0x04,
    TABLE_PARAM = 0x08,
    TABLE_INTERFACE_IMPL = 0x09,
    TABLE_DECL_SECURITY = 0x0E,
    TABLE_SIGNATURE = 0x11,
    TABLE_EVENT = 0x14,
    TABLE_PROPERTY = 0x17,
    TABLE_MODULE_REF = 0x1A,
    TABLE_ASSEMBLY = 0x20,
    TABLE_ASSEMBLY_REF = 0x23,
    TABLE_FILE = 0x26,
    TABLE_EXPORTED_TYPE = 0x27,
    TABLE_RESOURCE = 0x28,
    TABLE_GENERIC_PARAM = 0x2A,
    TABLE_CONSTRAINT = 0x2C,
    TABLE_LOCAL_VARIABLE = 0x33,
    TABLE_LOCAL_CONSTANT = 0x34,
    TABLE_IMPORT_SCOPE = 0x35,
};

enum column {
    NO_COLUMN,
    U16,
    U32,
    STRING,
    GUID,
    BLOB,
    TYPE_DEF_OR_REF,
    HAS_CONSTANT,
    HAS_ATTRIBUTE,
    HAS_MARSHAL,
    HAS_SECURITY,
    MEMBER_PARENT,
    HAS_SEMANTICS,
    METHOD_DEF_OR_REF,
    MEMBER_FORWARDED,
    IMPLEMENTATION,
    ATTRIBUTE_TYPE,
    RESOLUTION_SCOPE,
    TYPE_OR_METHOD_DEF,
    FIRST_ROW_INDEX /* the table's number is added to it */
};

#define ROW(table) (FIRST_ROW_INDEX + TABLE_##table)
#define IN(table) (UINT64_C(1) << TABLE_##table)

/* A coded index leads into one of several tables, which its low bits choose. */
static const struct {
    unsigned tag_bits;
    uint64_t tables;
} coded_indexes[FIRST_ROW_INDEX] = {
    [TYPE_DEF_OR_REF] = { 2, IN(TYPE_DEF) | IN(TYPE_REF) | IN(TYPE_SPEC) },
    [HAS_CONSTANT] = { 2, IN(FIELD) | IN(PARAM) | IN(PROPERTY) },
    [HAS_ATTRIBUTE] = { 5, IN(METHOD_DEF) | IN(FIELD) | IN(TYPE_REF) | IN(TYPE_DEF) | IN(PARAM) | IN(INTERFACE_IMPL) |
                               IN(MEMBER_REF) | IN(MODULE) | IN(DECL_SECURITY) | IN(PROPERTY) | IN(EVENT) |
                               IN(SIGNATURE) | IN(MODULE_REF) | IN(TYPE_SPEC) | IN(ASSEMBLY) | IN(ASSEMBLY_REF) |
                               IN(FILE) | IN(EXPORTED_TYPE) | IN(RESOURCE) | IN(GENERIC_PARAM) | IN(CONSTRAINT) |
                               IN(METHOD_SPEC) },
    [HAS_MARSHAL] = { 1, IN(FIELD) | IN(PARAM) },
    [HAS_SECURITY] = { 2, IN(TYPE_DEF) | IN(METHOD_DEF) | IN(ASSEMBLY) },
    [MEMBER_PARENT] = { 3, IN(TYPE_DEF) | IN(TYPE_REF) | IN(MODULE_REF) | IN(METHOD_DEF) | IN(TYPE_SPEC) },
    [HAS_SEMANTICS] = { 1, IN(EVENT) | IN(PROPERTY) },
    [METHOD_DEF_OR_REF] = { 1, IN(METHOD_DEF) | IN(MEMBER_REF) },
    [MEMBER_FORWARDED] = { 1, IN(FIELD) | IN(METHOD_DEF) },
    [IMPLEMENTATION] = { 2, IN(FILE) | IN(ASSEMBLY_REF) | IN(EXPORTED_TYPE) },
    [ATTRIBUTE_TYPE] = { 3, IN(METHOD_DEF) | IN(MEMBER_REF) },
    [RESOLUTION_SCOPE] = { 2, IN(MODULE) | IN(MODULE_REF) | IN(ASSEMBLY_REF) | IN(TYPE_REF) },
    [TYPE_OR_METHOD_DEF] = { 1, IN(TYPE_DEF) | IN(METHOD_DEF) },
};

/* Tables follow each other with no offsets, so the columns of each are needed up to the last that is read. */
static const uint8_t columns[TABLE_LIMIT][MAX_COLUMNS] = {
    [TABLE_MODULE] = { U16, STRING, GUID, GUID, GUID },
    [TABLE_TYPE_REF] = { RESOLUTION_SCOPE, STRING, STRING },
    [TABLE_TYPE_DEF] = { U32, STRING, STRING, TYPE_DEF_OR_REF, ROW(FIELD), ROW(METHOD_DEF) },
    [TABLE_FIELD] = { U16, STRING, BLOB },
    [TABLE_METHOD_DEF] = { U32, U16, U16, STRING, BLOB, ROW(PARAM) },
    [TABLE_PARAM] = { U16, U16, STRING },
    [TABLE_INTERFACE_IMPL] = { ROW(TYPE_DEF), TYPE_DEF_OR_REF },
    [TABLE_MEMBER_REF] = { MEMBER_PARENT, STRING, BLOB },
    [0x0B] = { U16, HAS_CONSTANT, BLOB },             /* Constant */
    [0x0C] = { HAS_ATTRIBUTE, ATTRIBUTE_TYPE, BLOB }, /* CustomAttribute */
    [0x0D] = { HAS_MARSHAL, BLOB },                   /* FieldMarshal */
    [TABLE_DECL_SECURITY] = { U16, HAS_SECURITY, BLOB },
    [0x0F] = { U16, U32, ROW(TYPE_DEF) }, /* ClassLayout */
    [0x10] = { U32, ROW(FIELD) },         /* FieldLayout */
    [TABLE_SIGNATURE] = { BLOB },
    [0x12] = { ROW(TYPE_DEF), ROW(EVENT) }, /* EventMap */
    [TABLE_EVENT] = { U16, STRING, TYPE_DEF_OR_REF },
    [0x15] = { ROW(TYPE_DEF), ROW(PROPERTY) }, /* PropertyMap */
    [TABLE_PROPERTY] = { U16, STRING, BLOB },
    [0x18] = { U16, ROW(METHOD_DEF), HAS_SEMANTICS },                 /* MethodSemantics */
    [0x19] = { ROW(TYPE_DEF), METHOD_DEF_OR_REF, METHOD_DEF_OR_REF }, /* MethodImpl */
    [TABLE_MODULE_REF] = { STRING },
    [TABLE_TYPE_SPEC] = { BLOB },
    [0x1C] = { U16, MEMBER_FORWARDED, STRING, ROW(MODULE_REF) }, /* ImplMap */
    [0x1D] = { U32, ROW(FIELD) },                                /* FieldRVA */
    [TABLE_ASSEMBLY] = { U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING },
    [TABLE_ASSEMBLY_REF] = { U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB },
    [TABLE_FILE] = { U32, STRING, BLOB },
    [TABLE_EXPORTED_TYPE] = { U32, U32, STRING, STRING, IMPLEMENTATION },
    [TABLE_RESOURCE] = { U32, U32, STRING, IMPLEMENTATION },
    [0x29] = { ROW(TYPE_DEF), ROW(TYPE_DEF) }, /* NestedClass */
    [TABLE_GENERIC_PARAM] = { U16, U16, TYPE_OR_METHOD_DEF, STRING },
    [TABLE_METHOD_SPEC] = { METHOD_DEF_OR_REF, BLOB },
    [TABLE_CONSTRAINT] = { ROW(GENERIC_PARAM), TYPE_DEF_OR_REF },
    [TABLE_DOCUMENT] = { BLOB, GUID, BLOB, GUID },
    [TABLE_METHOD_DEBUG] = { ROW(DOCUMENT), BLOB },
    /* LocalScope */
    [0x32] = { ROW(METHOD_DEF), ROW(IMPORT_SCOPE), ROW(LOCAL_VARIABLE), ROW(LOCAL_CONSTANT), U32, U32 },
    [TABLE_LOCAL_VARIABLE] = { U16, U16, STRING },
    [TABLE_LOCAL_CONSTANT] = { STRING, BLOB },
    [TABLE_IMPORT_SCOPE] = { ROW(IMPORT_SCOPE), BLOB },
    [TABLE_STATE_MACHINE] = { ROW(METHOD_DEF), ROW(METHOD_DEF) },
};

struct cursor cursor_part(struct cursor whole, size_t offset, size_t size)
{
    if (offset > whole.size || size > whole.size - offset)
        return (struct cursor){ .data = whole.data, .overrun = true };
    return cursor_over(whole.data + offset, size);
}

static size_t index_width(const struct tables *tables, uint64_t targets, unsigned tag_bits)
{
    for (; targets; targets &= targets - 1)
        if (tables->row_counts[__builtin_ctzll(targets)] >> (16 - tag_bits))
            return 4;
    return 2;
}

static size_t column_width(const struct tables *tables, unsigned column)
{
    switch (column) {
    case U16:
        return 2;
    case U32:
        return 4;
    case STRING:
        return tables->large_heaps & 0x1 ? 4 : 2;
    case GUID:
        return tables->large_heaps & 0x2 ? 4 : 2;
    case BLOB:
        return tables->large_heaps & 0x4 ? 4 : 2;
    }
    if (column >= FIRST_ROW_INDEX)
        return index_width(tables, UINT64_C(1) << (column - FIRST_ROW_INDEX), 0);
    return index_width(tables, coded_indexes[column].tables, coded_indexes[column].tag_bits);
}

/* Of the first `count` columns, or of all that the table has. */
static size_t columns_width(const struct tables *tables, unsigned table, unsigned count)
{
    size_t width = 0;
    for (unsigned i = 0; i < count && columns[table][i] != NO_COLUMN; i++)
        width += column_width(tables, columns[table][i]);
    return width;
}

static void take_row_counts(struct tables *tables, struct cursor *c, uint64_t present)
{
    for (; present; present &= present - 1)
        tables->row_counts[__builtin_ctzll(present)] = cursor_u32(c);
}

static bool read_pdb_stream(struct tables *tables, struct cursor c)
{
    tables->pdb_id = cursor_take(&c, PDB_ID_BYTES);
    cursor_take(&c, 8); /* the time stamp and the entry point */
    take_row_counts(tables, &c, cursor_u64(&c));
    return !c.overrun;
}

static bool read_table_stream(struct tables *tables, struct cursor c)
{
    cursor_take(&c, 6);
    tables->large_heaps = (uint8_t)cursor_u16(&c);
    uint64_t present = cursor_u64(&c);
    cursor_u64(&c); /* which are sorted */
    take_row_counts(tables, &c, present);
    cursor_take(&c, tables->large_heaps & HAS_EXTRA_DATA ? 4 : 0);
    for (; present; present &= present - 1) {
        unsigned table = (unsigned)__builtin_ctzll(present);
        size_t size = tables->row_counts[table] * columns_width(tables, table, MAX_COLUMNS);
        if (!size && tables->row_counts[table])
            break; /* The width of its rows is unknown, and so is the place of any later table. */
        tables->rows[table] = cursor_part(c, c.offset, size);
        cursor_take(&c, size);
    }
    return !c.overrun;
}

bool tables_open(struct tables *tables, struct cursor bytes)
{
    struct cursor c = bytes, none = cursor_part(bytes, 0, 0), table_stream = none, pdb_stream = none;
    *tables = (struct tables){ .strings = none, .blobs = none };
    if (cursor_u32(&c) != SIGNATURE)
        return false;
    cursor_take(&c, 8);
    cursor_take(&c, cursor_u32(&c));
    cursor_u16(&c);
    for (unsigned count = cursor_u16(&c); count; count--) {
        uint32_t offset = cursor_u32(&c), size = cursor_u32(&c);
        struct cursor stream = cursor_part(bytes, offset, size);
        struct raw_text raw = cursor_utf8(&c);
        cursor_take(&c, 3 - raw.size % 4);
        if (c.overrun || stream.overrun)
            return false;
        const char *name = (const char *)raw.data;
        if (text_equal(name, "#~"))
            table_stream = stream;
        else if (text_equal(name, "#Pdb"))
            pdb_stream = stream;
        else if (text_equal(name, "#Strings"))
            tables->strings = stream;
        else if (text_equal(name, "#Blob"))
            tables->blobs = stream;
    }
    return (!pdb_stream.size || read_pdb_stream(tables, pdb_stream)) && read_table_stream(tables, table_stream);
}

uint32_t tables_count(const struct tables *tables, enum table_id table)
{
    return tables->rows[table].size ? tables->row_counts[table] : 0;
}

uint32_t tables_cell(const struct tables *tables, enum table_id table, uint32_t row, unsigned column)
{
    if (row == 0 || row > tables_count(tables, table))
        return 0;
    struct cursor c = tables->rows[table];
    cursor_take(&c, (row - 1) * (c.size / tables->row_counts[table]) + columns_width(tables, table, column));
    return (uint32_t)cursor_uint(&c, column_width(tables, columns[table][column]));
}

const char *tables_string(const struct tables *tables, uint32_t index)
{
    struct cursor c = tables->strings;
    cursor_take(&c, index);
    const char *text = (const char *)c.data + c.offset;
    return memchr(text, '\0', MIN(cursor_left(&c), MAX_STRING)) ? text : "";
}

struct cursor tables_blob(const struct tables *tables, uint32_t index)
{
    struct cursor c = tables->blobs;
    cursor_take(&c, index);
    uint32_t size = blob_unsigned(&c);
    return cursor_part(c, c.offset, c.overrun ? SIZE_MAX : size);
}

/* 0xxxxxxx, or 10xxxxxx and one more byte, or 110xxxxx and three more, the high byte first. */
static uint32_t take_compressed(struct cursor *blob, unsigned *ret_bits)
{
    uint32_t first = (uint32_t)cursor_uint(blob, 1);
    if (first < 0x80) {
        *ret_bits = 7;
        return first;
    }
    if (first < 0xC0) {
        *ret_bits = 14;
        return (first & 0x3F) << 8 | (uint32_t)cursor_uint(blob, 1);
    }
    *ret_bits = 29;
    blob->overrun |= first >= 0xE0;
    return (first & 0x1F) << 24 | be32toh((uint32_t)cursor_uint(blob, 3) << 8);
}

uint32_t blob_unsigned(struct cursor *blob)
{
    return take_compressed(blob, &(unsigned){ 0 });
}

/* The sign is rotated into the lowest bit. */
int32_t blob_signed(struct cursor *blob)
{
    unsigned bits;
    uint32_t value = take_compressed(blob, &bits);
    return (int32_t)(value >> 1) - (value & 1 ? 1 << (bits - 1) : 0);
}
