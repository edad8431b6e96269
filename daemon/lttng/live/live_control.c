#include "lttng/live/live_control.h"

#include "common/text.h"

static const char *const daemon_words[] = {
    [PROVENANCE_NONE] = "absent",
    [PROVENANCE_FOUND] = "found",
    [PROVENANCE_OURS] = "started",
};
static const char *const session_words[] = {
    [PROVENANCE_NONE] = "absent",
    [PROVENANCE_FOUND] = "adopted",
    [PROVENANCE_OURS] = "created",
};

struct control_status *live_control_status(const struct supervisor_status *supervisor)
{
    struct control_status *control = must_zalloc(sizeof *control);
    *control = (struct control_status){
        .profile = profile_name(supervisor->profile),
        .session = session_words[supervisor->session],
        .session_daemon = daemon_words[supervisor->session_daemon],
        .relay = daemon_words[supervisor->relay],
        .session_is_ours = supervisor->session_is_ours,
        .is_recording = supervisor->is_recording,
        .visibility = SEES_UNKNOWN,
        .problem = supervisor->problem,
        .progress_ns = supervisor->progress_ns,
    };
    FORMAT(control->session_name, "%s", supervisor->session_name);
    if (supervisor->session_daemon != PROVENANCE_NONE)
        control->visibility = supervisor->sees_all_users ? SEES_ALL_USERS : SEES_OWN_USER;
    return control;
}
