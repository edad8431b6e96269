/* Prints each method's first line, and the target and line of each call in it, as tests/workloads/PdbOracle does.
 *
 * Arguments: an assembly, the id of its PDB in hexadecimal, and the PDB, which is read unless one is embedded.
 */
#include "capture/source/calls.h"
#include "capture/source/pdb.h"
#include "capture/source/process_files.h"
#include "common/shared.h"

#include <err.h>

#define MAX_BYTES (256 * MIB)

static struct cursor read_whole(const char *path, struct buffer *out)
{
    AUTO_UNREF struct process_files *files = process_files_open((uint32_t)getpid());
    if (!files || process_files_read(files, path, MAX_BYTES, out) < 0)
        errx(1, "cannot read %s", path);
    return cursor_over(buffer_data(out), out->size);
}

static void print_place(const struct pdb *pdb, bool is_known, const struct pdb_line *line)
{
    char path[1024];
    if (is_known && pdb_document_path(pdb, line->document, path, sizeof path))
        printf("%s:%u\n", path, line->line);
    else
        puts("-");
}

static void print_method(const struct assembly *assembly, const struct pdb *pdb, uint32_t token)
{
    struct pdb_line line;
    printf("%08X ", token);
    print_place(pdb, pdb_first_line(pdb, token, &line), &line);
    struct cursor il = assembly_method_il(assembly, token);
    for (struct call call; calls_next(assembly, &il, &call);) {
        printf("  %u %s/%s/%s ", call.il_offset, call.space, call.type, call.method);
        print_place(pdb, pdb_line_at(pdb, token, call.il_offset, &line), &line);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4 || strlen(argv[2]) != 2 * PDB_ID_BYTES)
        errx(2, "usage: pdb_dump ASSEMBLY ID PDB");
    uint8_t id[PDB_ID_BYTES];
    for (size_t i = 0; i < sizeof id; i++)
        id[i] = (uint8_t)strtoul((char[]){ argv[2][2 * i], argv[2][2 * i + 1], '\0' }, NULL, 16);

    struct assembly assembly;
    struct pdb pdb;
    struct error error;
    CLEANUP(buffer_clear) struct buffer image = { 0 };
    CLEANUP(buffer_clear) struct buffer symbols = { 0 };
    if (!assembly_open(&assembly, read_whole(argv[1], &image), id, &error))
        errx(1, "the assembly %s", error.text);
    if (!assembly.embedded_pdb.size)
        read_whole(argv[3], &symbols);
    else if (!assembly_inflate_pdb(&assembly, MAX_BYTES, &symbols, &error))
        errx(1, "the embedded PDB %s", error.text);
    if (!pdb_open(&pdb, cursor_over(buffer_data(&symbols), symbols.size), id, &error))
        errx(1, "the PDB %s", error.text);

    puts(argv[2]);
    for (uint32_t row = 1; row <= tables_count(&assembly.tables, TABLE_METHOD_DEF); row++)
        print_method(&assembly, &pdb, TABLE_METHOD_DEF << 24 | row);
    return 0;
}
