/* An assembly or a portable PDB, and a rundown's map from native code to IL.
 *
 * Input: 16 bytes of the PDB's id, and the file. The file is also tried as a map and as a method's name.
 * Needs: capture/source capture/il_map.c proc/proc.c proc/proc_file.c
 */
#include "harness.h"

#include "capture/il_map.h"
#include "capture/source/calls.h"
#include "capture/source/line.h"
#include "capture/source/name.h"

#define METHODS_TRIED 48
#define MAX_NAME 200

static void check_line(const struct pdb *pdb, const struct assembly *assembly, const struct line_query *query)
{
    struct source_line line = line_in_pdb(pdb, assembly, query);
    bool has_line = line.kind != LINE_NONE;
    assert(has_line == (line.number > 0) && has_line == (line.file[0] != '\0'));
    assert(has_line == (line.problem.text[0] == '\0') && strlen(line.file) < sizeof line.file);
}

static void read_pdb(struct cursor bytes, const uint8_t *id, const struct assembly *assembly)
{
    struct pdb pdb;
    if (!pdb_open(&pdb, bytes, id, &(struct error){ "" }))
        return;
    struct line_query query = { .callee_type = "System.Linq.Expressions.Compiler.LambdaCompiler",
                                .callee_method = "Compile" };
    for (uint32_t row = 0; row < METHODS_TRIED; row++) {
        query.method_token = TABLE_METHOD_DEF << 24 | row;
        query.has_il_range = false;
        check_line(&pdb, assembly, &query);
        query.has_il_range = true;
        query.il_range = (struct il_range){ row, 2 * row };
        check_line(&pdb, assembly, &query);
    }
}

static void read_assembly(struct cursor bytes, const uint8_t *id)
{
    struct assembly assembly;
    struct error error;
    CLEANUP(buffer_clear) struct buffer symbols = { 0 };
    if (!assembly_open(&assembly, bytes, id, &error) || !assembly_inflate_pdb(&assembly, MIB, &symbols, &error))
        return;
    read_pdb(cursor_over(buffer_data(&symbols), symbols.size), id, &assembly);
}

static void read_name(struct cursor bytes)
{
    AUTO_FREE char *type = must(strndup((const char *)bytes.data, MIN(bytes.size, MAX_NAME)));
    char *method = type;
    strsep(&method, " ");
    free(source_method_name(type, method ?: ""));
    call_may_reach(&(struct call){ 0, "Shop", "Orders`1", "Search" }, type, method ?: "");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < PDB_ID_BYTES)
        return 0;
    struct cursor file = cursor_over(data + PDB_ID_BYTES, size - PDB_ID_BYTES);
    read_pdb(file, data, NULL);
    read_assembly(file, data);
    read_name(file);
    il_map_find(file, data[0], &(struct il_range){ 0 });
    return 0;
}
