/* Finds the source line of a frame, in the PDB that lies beside its assembly or is embedded in it. Nothing is kept from
 * one search to the next. Any thread may call these. */
#pragma once

#include "capture/il_map.h"
#include "capture/source/calls.h"
#include "capture/source/pdb.h"
#include "capture/source/process_files.h"

/* What the runtime has told of a frame. It holds no pointer, so that it can outlive a capture. */
struct line_query {
    char assembly_path[PATH_MAX]; /* as the process sees it */
    uint8_t pdb_id[PDB_ID_BYTES];
    uint32_t method_token;
    bool has_il_range;
    struct il_range il_range;                  /* in which the call lies */
    char callee_type[512], callee_method[256]; /* of the frame that it has called; empty if that has no name */
    enum call_effect effect;                   /* what the call is known to have led to */
};

enum line_kind {
    LINE_NONE,
    LINE_OF_CALL,         /* by the IL offset */
    LINE_OF_MATCHED_CALL, /* the method's only line with a call that could have led to the callee */
    LINE_OF_METHOD,       /* its first */
};

struct source_line {
    enum line_kind kind;
    uint32_t number;
    char file[1024];      /* not yet validated as text */
    struct error problem; /* why there is none, as a sentence */
};

/* Reads the files on a thread of its own, which is left behind at the deadline or once `cancel_fd` is readable: the
 * process's file system may never answer. */
struct source_line line_find(const struct process_files *files, const struct line_query *query, uint64_t deadline_ns,
                             int cancel_fd);

/* The same in files that have been read. The assembly may be NULL. */
struct source_line line_in_pdb(const struct pdb *pdb, const struct assembly *assembly, const struct line_query *query);
