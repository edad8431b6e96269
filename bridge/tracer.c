#include "tracer.h"

#include <dlfcn.h>

#include "debug.h"
#include "room.h"

#define TRACER_SONAME "liblttng-ust.so.1"

static void do_nothing(void)
{
}

struct tracer tracer = { .read_lock = do_nothing, .read_unlock = do_nothing };

static void *find(void *library, const char *name, bool *complete)
{
    void *symbol = dlsym(library, name);
    if (!symbol) {
        debug("cannot use the tracer: %s", dlerror());
        *complete = false;
    }
    return symbol;
}

bool tracer_load(void)
{
    static bool tried;
    if (tried)
        return tracer_is_loaded();
    tried = true;
    if (!room_for_tracer())
        return false;
    room_raise_descriptor_limit();

    void *library = dlopen(TRACER_SONAME, RTLD_NOW | RTLD_NODELETE);
    if (!library) {
        debug("cannot load the tracer: %s", dlerror());
        return false;
    }

    bool complete = true;
    struct tracer found = {
        .probe_register = find(library, "lttng_ust_probe_register", &complete),
        .probe_unregister = find(library, "lttng_ust_probe_unregister", &complete),
        .module_register = find(library, "lttng_ust_tracepoint_module_register", &complete),
        .module_unregister = find(library, "lttng_ust_tracepoint_module_unregister", &complete),
        .read_lock = find(library, "lttng_ust_tp_rcu_read_lock", &complete),
        .read_unlock = find(library, "lttng_ust_tp_rcu_read_unlock", &complete),
        .wait_for_readers = find(library, "lttng_ust_urcu_synchronize_rcu", &complete),
    };
    /* No site is on yet, so no thread is between the lock and the unlock that change here. */
    if (complete)
        tracer = found;
    return complete;
}

bool tracer_is_loaded(void)
{
    return tracer.probe_register != NULL;
}
