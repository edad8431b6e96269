#include "capture/source/line.h"

#include "capture/source/bundle.h"
#include "common/clock.h"
#include "common/shared.h"
#include "common/thread.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define MAX_FILE_BYTES (64 * MIB)
#define MAX_MATCHED_CALLS 32 /* each costs a walk through the method's lines */
#define MAX_IL_BYTES MIB
#define MAX_SEARCHES 4 /* at a time, so all but one have been left behind */

/* A block that the asker and the searching thread share. */
struct search {
    const struct process_files *files; /* a reference */
    struct line_query query;
    struct source_line line; /* the thread's until it has written to `ended_fd` */
    int ended_fd;
};

static atomic_uint search_count;

static bool find_matched_call(const struct pdb *pdb, const struct assembly *assembly, const struct line_query *query,
                              struct pdb_line *ret)
{
    struct cursor il = assembly_method_il(assembly, query->method_token);
    if (il.size > MAX_IL_BYTES)
        return false;
    size_t count = 0;
    for (struct call call; calls_next(assembly, &il, &call);) {
        if (query->has_il_range && (call.il_offset < query->il_range.start || call.il_offset >= query->il_range.end))
            continue;
        if (!call_may_reach(&call, query->callee_type, query->callee_method) && !call_has_effect(&call, query->effect))
            continue;
        struct pdb_line line;
        if (++count > MAX_MATCHED_CALLS || !pdb_line_at(pdb, query->method_token, call.il_offset, &line))
            return false;
        if (count > 1 && (line.document != ret->document || line.line != ret->line))
            return false;
        *ret = line;
    }
    return count > 0 && !il.overrun;
}

struct source_line line_in_pdb(const struct pdb *pdb, const struct assembly *assembly, const struct line_query *query)
{
    struct source_line line = { 0 };
    struct pdb_line found = { 0 };
    if (assembly && find_matched_call(pdb, assembly, query, &found))
        line.kind = query->has_il_range ? LINE_OF_CALL : LINE_OF_MATCHED_CALL;
    else if (query->has_il_range && pdb_line_at(pdb, query->method_token, query->il_range.start, &found))
        line.kind = LINE_OF_CALL;
    else if (pdb_first_line(pdb, query->method_token, &found))
        line.kind = LINE_OF_METHOD;
    line.number = found.line;

    if (line.kind == LINE_NONE || !pdb_document_path(pdb, found.document, line.file, sizeof line.file)) {
        line = (struct source_line){ 0 };
        fail(&line.problem, "The PDB gives no line for this method.");
    }
    return line;
}

static struct cursor bytes_of(const struct buffer *buffer)
{
    return cursor_over(buffer_data(buffer), buffer->size);
}

/* The error is a predicate, like those of the readers. */
static bool read_file(const struct process_files *files, const char *path, struct buffer *out, struct error *error)
{
    errno = -process_files_read(files, path, MAX_FILE_BYTES, out);
    switch (errno) {
    case 0:
        return true;
    case ENOENT:
        return fail(error, "does not exist");
    case EACCES:
        return fail(error, "may not be read by the process's user");
    case ENODEV:
        return fail(error, "is not a regular file");
    case EFBIG:
        return fail(error, "is larger than %s", size_format(MAX_FILE_BYTES).text);
    default:
        return fail(error, "cannot be read: %m");
    }
}

/* An assembly inside a single-file application has a bare name, and its PDB lies beside the program. */
static char *pdb_path_of(const struct process_files *files, const char *assembly_path)
{
    bool has_extension = text_ends_with(assembly_path, ".dll") || text_ends_with(assembly_path, ".exe");
    int length = (int)(strlen(assembly_path) - (has_extension ? strlen(".dll") : 0));
    if (text_file_name(assembly_path) != assembly_path)
        return must_format("%.*s.pdb", length, assembly_path);
    return must_format("%s/%.*s.pdb", process_files_program_folder(files), length, assembly_path);
}

static struct source_line search_files(const struct process_files *files, const struct line_query *query)
{
    struct source_line none = { 0 };
    struct error assembly_error = { "has no file of its own" }, pdb_error;
    struct assembly assembly;
    struct pdb pdb;
    CLEANUP(buffer_clear) struct buffer image = { 0 };
    CLEANUP(buffer_clear) struct buffer symbols = { 0 };
    const char *path = query->assembly_path;
    bool has_image = (text_file_name(path) != path && read_file(files, path, &image, &assembly_error)) ||
                     (!image.size && bundle_read(files, text_file_name(path), MAX_FILE_BYTES, &image));
    bool has_assembly = has_image && assembly_open(&assembly, bytes_of(&image), query->pdb_id, &assembly_error);

    if (has_assembly && assembly.embedded_pdb.size) {
        if (assembly_inflate_pdb(&assembly, MAX_FILE_BYTES, &symbols, &pdb_error) &&
            pdb_open(&pdb, bytes_of(&symbols), query->pdb_id, &pdb_error))
            return line_in_pdb(&pdb, &assembly, query);
        fail(&none.problem, "The PDB that is embedded in %s %s.", path, pdb_error.text);
        return none;
    }

    AUTO_FREE char *pdb_path = pdb_path_of(files, path);
    if (read_file(files, pdb_path, &symbols, &pdb_error) &&
        pdb_open(&pdb, bytes_of(&symbols), query->pdb_id, &pdb_error))
        return line_in_pdb(&pdb, has_assembly ? &assembly : NULL, query);
    fail(&none.problem, "%s %s, and %s %s.", pdb_path, pdb_error.text, basename(path),
         has_assembly ? "has no PDB embedded" : assembly_error.text);
    return none;
}

static void release_search(void *block)
{
    struct search *search = block;
    shared_unref(search->files);
    close_at(&search->ended_fd);
}

static void *run_search(void *argument)
{
    AUTO_UNREF struct search *search = argument;
    search->line = search_files(search->files, &search->query);
    search_count--;
    eventfd_write(search->ended_fd, 1);
    return NULL;
}

static bool start_search(struct search *search)
{
    shared_ref(search);
    if (++search_count <= MAX_SEARCHES && search->ended_fd >= 0 && thread_start_detached(run_search, search))
        return true;
    search_count--;
    shared_unref(search);
    return false;
}

static bool ends_in_time(const struct search *search, uint64_t deadline_ns, int cancel_fd)
{
    struct pollfd watched[] = { { search->ended_fd, POLLIN, 0 }, { cancel_fd, POLLIN, 0 } };
    struct timespec timeout = to_timespec(minus_or_zero(deadline_ns, monotonic_ns()));
    ppoll(watched, COUNT_OF(watched), &timeout, NULL);
    return eventfd_read(search->ended_fd, &(eventfd_t){ 0 }) == 0;
}

struct source_line line_find(const struct process_files *files, const struct line_query *query, uint64_t deadline_ns,
                             int cancel_fd)
{
    AUTO_UNREF struct search *search = shared_new(sizeof *search, release_search);
    search->files = shared_ref(files);
    search->query = *query;
    search->ended_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    struct source_line none = { 0 };
    if (monotonic_ns() >= deadline_ns)
        fail(&none.problem, "The time for reading PDBs was used up.");
    else if (!start_search(search))
        fail(&none.problem, "Earlier reads of PDBs are still waiting for a file system, so no more are started.");
    else if (!ends_in_time(search, deadline_ns, cancel_fd))
        fail(&none.problem, "%s or its PDB could not be read in time.", query->assembly_path);
    else
        return search->line;
    return none;
}
