#include "tracker/snapshot.h"

#include "common/clock.h"
#include "common/shared.h"

const char *const process_state_names[] = { "running", "exited", "unknown", NULL };

void view_release(struct process_view *view)
{
    shared_unref(view->summary);
    shared_unref(view->verdicts);
}

struct window view_window(const struct process_view *view, uint64_t span_ns)
{
    return history_window(&view->summary->history, view->summary->identity.first_seen_ns, view->now_ns, span_ns);
}

bool view_is_complete(const struct process_view *view, const struct figures *figures, uint64_t to_ns)
{
    /* The traces of one session end a moment apart, which is no gap. */
    return figures_are_whole(figures) &&
           (!view->unwatched_ns || MIN(to_ns, view->end_ns) <= view->unwatched_ns + SECOND);
}
