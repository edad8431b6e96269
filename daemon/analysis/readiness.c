#include "analysis/readiness.h"

#include "common/clock.h"

#define SUPERVISOR_IS_BLOCKED (10 * SECOND)

static const char *first_problem(const struct ingest_status *ingest)
{
    const struct control_status *control = ingest->control;
    if (control && minus_or_zero(ingest->taken_ns, control->progress_ns) > SUPERVISOR_IS_BLOCKED)
        return "a call to lttng-sessiond does not return; restart it";
    if (control && *control->problem.text)
        return control->problem.text;
    if (ingest->not_ready)
        return ingest->not_ready;
    /* The relay lists a session as soon as it has a channel, which is before it records anything. */
    if (control && !control->is_recording)
        return "the session is being set up";
    return NULL;
}

struct readiness readiness_of(const struct ingest_status *ingest)
{
    const char *problem = first_problem(ingest);
    struct readiness readiness = { .is_ready = !problem };
    if (problem)
        fail(&readiness.problem, "%s", problem);
    return readiness;
}
