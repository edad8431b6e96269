/* Finds in a .nettrace file who has had methods compiled, as a capture would have at the time. It blocks, and all is
 * borrowed. */
#pragma once

#include "capture/symbols.h"
#include "eventpipe/file.h"

struct file_caller_query {
    struct nettrace_file *file;
    const struct process_files *files; /* in which to look for PDBs; may be NULL */
    const struct detail *detail;       /* of the file's process */
    const char *framework_modules;
    enum compilations compilations;
    uint64_t since_ns, until_ns;
};

/* As callers_json() makes them. NULL if there are none, and then the error is a sentence. */
json_t *file_callers_json(const struct file_caller_query *query, struct error *error);
