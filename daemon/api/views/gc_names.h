/* The public names of the runtime's numbers. The tables are constant, so any thread may read them. */
#pragma once

#include "tracker/detail.h"

extern const char *const gc_reason_names[GC_REASONS],
    *const gc_type_names[3], *const root_kind_names[ROOT_KINDS], *const handle_kind_names[HANDLE_KINDS];
