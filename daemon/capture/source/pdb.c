#include "capture/source/pdb.h"

#define WINDOWS_PDB_SIGNATURE "Microsoft C/C++ MSF"
#define HIDDEN_LINE 0xFEEFEE

enum { DOCUMENT_NAME = 0 };
enum { METHOD_DOCUMENT, METHOD_POINTS };
enum { MACHINE_MOVE_NEXT, MACHINE_KICKOFF };

/* Walks a method's sequence points, which are in the order of their IL offsets. Each number is compressed, and all but
 * the first offset and line are differences.
 *
 *     points    signature, the first document unless the table gives it, records
 *     record    IL offset, lines, columns, and unless those two are 0 (a hidden point): line, column
 *               or 0 and a document, for the points that follow
 */
struct points {
    struct cursor blob;
    bool has_offset, has_line;
    uint32_t il_offset;
    struct pdb_line at;
};

bool pdb_open(struct pdb *pdb, struct cursor bytes, const uint8_t id[PDB_ID_BYTES], struct error *error)
{
    size_t length = strlen(WINDOWS_PDB_SIGNATURE);
    if (bytes.size >= length && memcmp(bytes.data, WINDOWS_PDB_SIGNATURE, length) == 0)
        return fail(error, "is in the Windows format; build with DebugType portable or embedded");
    if (!tables_open(&pdb->tables, bytes) || !pdb->tables.pdb_id)
        return fail(error, "is damaged, or is not a portable PDB");
    if (memcmp(pdb->tables.pdb_id, id, PDB_ID_BYTES) != 0)
        return fail(error, "belongs to another build than the one that is running");
    return true;
}

static struct points points_of(const struct pdb *pdb, uint32_t row)
{
    const struct tables *tables = &pdb->tables;
    struct points points = { .blob = tables_blob(tables, tables_cell(tables, TABLE_METHOD_DEBUG, row, METHOD_POINTS)) };
    blob_unsigned(&points.blob);
    points.at.document = tables_cell(tables, TABLE_METHOD_DEBUG, row, METHOD_DOCUMENT) ?: blob_unsigned(&points.blob);
    return points;
}

/* Moves to the next point that is not hidden. */
static bool points_next(struct points *points)
{
    struct cursor *blob = &points->blob;
    while (cursor_left(blob) && !blob->overrun) {
        uint32_t step = blob_unsigned(blob);
        if (step == 0 && points->has_offset) {
            points->at.document = blob_unsigned(blob);
            continue;
        }
        points->il_offset += step;
        points->has_offset = true;
        uint32_t lines = blob_unsigned(blob), columns = blob_unsigned(blob);
        if (lines == 0 && columns == 0)
            continue;
        points->at.line += points->has_line ? (uint32_t)blob_signed(blob) : blob_unsigned(blob);
        points->has_line = true;
        blob_unsigned(blob); /* the column */
        blob->overrun |= points->at.line > INT32_MAX;
        if (points->at.line != 0 && points->at.line != HIDDEN_LINE)
            return !blob->overrun;
    }
    return false;
}

static uint32_t method_row(uint32_t token)
{
    return token_table(token) == TABLE_METHOD_DEF ? token_row(token) : 0;
}

bool pdb_line_at(const struct pdb *pdb, uint32_t method_token, uint32_t il_offset, struct pdb_line *ret)
{
    struct points points = points_of(pdb, method_row(method_token));
    *ret = (struct pdb_line){ 0 };
    while (points_next(&points) && points.il_offset <= il_offset)
        *ret = points.at;
    return ret->line && !points.blob.overrun;
}

/* A loop's condition comes after its body in the IL, so the first point need not have the lowest line. */
static bool lowest_line(const struct pdb *pdb, uint32_t row, struct pdb_line *ret)
{
    struct points points = points_of(pdb, row);
    *ret = (struct pdb_line){ 0 };
    while (points_next(&points))
        if (!ret->line || (points.at.document == ret->document && points.at.line < ret->line))
            *ret = points.at;
    return ret->line && !points.blob.overrun;
}

bool pdb_first_line(const struct pdb *pdb, uint32_t method_token, struct pdb_line *ret)
{
    const struct tables *tables = &pdb->tables;
    uint32_t row = method_row(method_token);
    if (lowest_line(pdb, row, ret))
        return true;
    for (uint32_t machine = tables_count(tables, TABLE_STATE_MACHINE); machine > 0; machine--)
        if (tables_cell(tables, TABLE_STATE_MACHINE, machine, MACHINE_KICKOFF) == row)
            return lowest_line(pdb, tables_cell(tables, TABLE_STATE_MACHINE, machine, MACHINE_MOVE_NEXT), ret);
    return false;
}

/* A name is a separator, which may be 0 for none, and the blobs of the parts between which it stands. */
bool pdb_document_path(const struct pdb *pdb, uint32_t document, char *out, size_t out_size)
{
    const struct tables *tables = &pdb->tables;
    struct cursor name = tables_blob(tables, tables_cell(tables, TABLE_DOCUMENT, document, DOCUMENT_NAME));
    char separator = (char)cursor_uint(&name, 1);
    size_t length = 0;
    while (cursor_left(&name)) {
        struct cursor part = tables_blob(tables, blob_unsigned(&name));
        bool has_separator = separator && cursor_left(&name);
        if (name.overrun || part.overrun || part.size + has_separator >= out_size - length)
            return false;
        memcpy(out + length, part.data, part.size);
        length += part.size;
        if (has_separator)
            out[length++] = separator;
    }
    out[length] = '\0';
    return out[0] != '\0';
}
