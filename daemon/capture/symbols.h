/* Names the addresses of one capture: by the code map, else by a rundown, else by the file that is mapped there. It is
 * the only part of a capture that looks addresses up in the code map. The capture's thread owns it, and it owns its
 * frames. */
#pragma once

#include "capture/capture.h"
#include "capture/libraries.h"
#include "capture/mappings.h"
#include "capture/source/line.h"
#include "common/json.h"
#include "tracker/detail.h"

enum ownership {
    NOT_APPLICATION,
    MAYBE_APPLICATION, /* it has no name */
    APPLICATION,
};

/* Why a frame has no name, or a caller may be another. */
struct doubt {
    const char *reason; /* sentences, which also say what would settle it */
    const char *remedy; /* the same for a program: REMEDY_RUNDOWN, "capture_again" or NULL */
};
#define REMEDY_RUNDOWN "rundown"

/* One for each name and module, so overloads and tiers share theirs. */
struct frame {
    json_t *json; /* name as in the source, module and application */
    enum ownership ownership;
    const struct library *library; /* may be NULL */
    const char *runtime_name;      /* as the runtime spells it; NULL, like the next two, unless it is a known method */
    const char *type, *method;
    const struct doubt *name_problem; /* why it has no name; never NULL with MAYBE_APPLICATION */
    bool is_named;
};

struct symbols;

/* All is borrowed. `framework_modules` has a shell pattern on each line. The detail is NULL for a process that has no
 * code map. */
struct symbols *symbols_new(const struct detail *detail, const struct capture *capture, const struct mappings *mappings,
                            const char *framework_modules);
void symbols_free_at(struct symbols **at);

/* Why the code map may lack methods of the application, and what would name them. NULL if it lacks none. */
const struct doubt *symbols_gap(const struct symbols *symbols);

/* Never NULL: an address without a name gets a frame that says so. */
const struct frame *symbols_find(struct symbols *symbols, uint64_t address);

/* The sample's frames, the innermost first, and their count. A run of unnamed frames in one module counts as one. */
size_t symbols_name_stack(struct symbols *symbols, const struct sample *sample, const struct frame **ret_frames);

/* What it takes to find the line of a return address, but for the callee. The error is a sentence. */
bool symbols_locate(const struct symbols *symbols, uint64_t address, struct line_query *ret, struct error *error);
