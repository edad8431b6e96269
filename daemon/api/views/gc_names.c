#include "api/views/gc_names.h"

const char *const gc_reason_names[GC_REASONS] = {
    "small_allocation",
    "induced",
    "low_memory",
    "empty",
    "large_allocation",
    "out_of_space_small",
    "out_of_space_large",
    "induced_not_forced",
    "stress",
    "low_memory_blocking",
    "induced_compacting",
    "low_memory_host",
    "provisional_mode",
    "low_memory_host_blocking",
    "background_tuning_small",
    "background_tuning_large",
    "background_stepping",
    "induced_aggressive",
    "other",
};

const char *const gc_type_names[3] = { "blocking", "background", "foreground" };

const char *const root_kind_names[ROOT_KINDS] = {
    "stack",    "finalizer_queue",   "handles",           "older_generations", "sized_references",
    "overflow", "dependent_handles", "newly_finalizable", "stolen_work",       "background",
    "other",
};

const char *const handle_kind_names[HANDLE_KINDS] = {
    "weak_short", "weak_long",    "strong", "pinned",          "variable",      "ref_counted",
    "dependent",  "async_pinned", "sized",  "weak_native_com", "weak_interior", "other",
};
