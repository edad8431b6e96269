#include "api/process_json.h"

#include "api/routes.h"

#include <inttypes.h>

json_t *figure_json(const struct process_view *view, const struct figures *figures, enum figure figure)
{
    if (!figure_is_measured(&view->summary->coverage, figures, figure))
        return json_null();
    return figure_table[figure].unit >= UNIT_TIME ? json_seconds(figures->of[figure]) : json_count(figures->of[figure]);
}

bool live_count(const struct process_view *view, enum figure added, enum figure removed, uint64_t *ret)
{
    const struct summary *summary = view->summary;
    const struct figures *totals = &summary->history.totals;
    if (!summary->identity.seen_from_start || !view_is_complete(view, totals, view->now_ns) ||
        !figure_is_measured(&summary->coverage, totals, added) ||
        !figure_is_measured(&summary->coverage, totals, removed) || totals->of[removed] > totals->of[added])
        return false;
    *ret = totals->of[added] - totals->of[removed];
    return true;
}

json_t *figures_json(const struct process_view *view, const struct figures *figures)
{
    json_t *stats = json_object();
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        json_set_path(stats, figure_table[figure].path, figure_json(view, figures, figure));
    json_object_set_new(stats, "complete", json_boolean(view_is_complete(view, figures, view->now_ns)));
    return stats;
}

static bool has_rate(enum figure figure)
{
    const char *path = figure_table[figure].path;
    return !figure_is_peak(figure) && figure_table[figure].aspect != ASPECT_ALWAYS &&
           strchr(path, '.') == strrchr(path, '.');
}

static json_t *window_json(const struct process_view *view, uint64_t span_ns)
{
    struct window window = view_window(view, span_ns);
    double seconds = to_seconds(window.to_ns - window.from_ns);
    json_t *stats = figures_json(view, &window.figures), *rates = json_object();
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (!has_rate(figure))
            continue;
        char name[80];
        FORMAT(name, "%s_per_second", figure_flat_name(figure).text);
        bool is_known = seconds > 0 && figure_is_measured(&view->summary->coverage, &window.figures, figure);
        json_object_set_new(rates, name,
                            is_known ? json_real(figure_value(&window.figures, figure) / seconds) : json_null());
    }
    uint64_t offset_ns = view->summary->identity.clock_offset_ns;
    json_object_update_new(stats, json_pack("{s:o, s:o, s:f, s:o}", "from", json_time(window.from_ns + offset_ns), "to",
                                            json_time(window.to_ns + offset_ns), "seconds", seconds, "rates", rates));
    return stats;
}

static void add_note(json_t *notes, const char *code, json_t *message)
{
    json_array_append_new(notes, json_pack("{s:s, s:o}", "code", code, "message", message));
}

static void add_note_on_holds(json_t *notes, const struct summary *summary)
{
    static const char *const reasons[] = {
        [HOLD_NONE] = "",
        [HOLD_MANY_PINS] = "it has many pinned objects, and reporting them makes each collection longer",
        [HOLD_LIGHT_PROFILE] = "it was not started with the profile standard or detailed",
        [HOLD_LONG_NAMES] = "it allocates types whose names are too long to report safely",
        [HOLD_OTHER] = "its bridge has switched those reports off",
    };
    const struct holds *holds = &summary->history.holds;
    bool is_light = summary->coverage.keywords_are_known && coverage_may_be_held_for_good(&summary->coverage);
    if (holds_go_on(holds) || is_light)
        add_note(notes, "allocation_not_measured",
                 json_sprintf("Its allocations and pinned types are not measured, because %s.",
                              reasons[is_light ? HOLD_LIGHT_PROFILE : holds->reason]));
    else if (holds->count)
        add_note(notes, "allocation_not_measured",
                 json_sprintf("Its allocations and pinned types are measured again, but are null in totals and in "
                              "windows that reach back to when they were not. The reason then: %s.",
                              reasons[holds->reason]));
    else if (coverage_may_be_held_for_good(&summary->coverage))
        add_note(notes, "allocation_not_measured",
                 json_string("It has reported no allocation yet, and may run a profile that reports none."));
}

static json_t *notes_json(const struct process_view *view)
{
    const struct summary *summary = view->summary;
    enum profile process = coverage_process_profile(&summary->coverage);
    enum profile session = coverage_session_profile(&summary->coverage);
    bool is_known = summary->coverage.keywords_are_known;
    json_t *notes = json_array();
    if (is_known && process > session)
        add_note(notes, "profile_richer_than_session",
                 json_sprintf("The process runs the profile %s, but the session records %s, so the process pays for "
                              "events that nobody reads. Start clrwatch with --profile %s.",
                              profile_name(process), session ? profile_name(session) : "less than any profile",
                              profile_name(process)));
    if (!is_known && !summary->coverage.keywords_seen)
        add_note(notes, "no_runtime_events_yet",
                 json_string("It has shown no JIT, loader or exception event. It is "
                             "either idle, or was not started with `clrwatch run`."));
    if (is_known && !summary->coverage.keywords)
        add_note(notes, "not_started_for_tracing",
                 json_string("It was started without the tracing variables, so only the GC reports. Start it with "
                             "`clrwatch run`."));
    if (coverage_runtime_is_silent(&summary->coverage))
        add_note(notes, "runtime_is_silent",
                 json_string("Its runtime has sent no event, so nothing is measured. From .NET 11, the bridge needs "
                             "the section headers of libcoreclr.so."));
    add_note_on_holds(notes, summary);
    if (!summary->identity.seen_from_start)
        add_note(notes, "start_not_seen",
                 json_string("Its start was not recorded, so its totals begin at first_seen."));
    if (summary->coverage.is_hidden && view->state != STATE_EXITED)
        add_note(notes, "host_pid_unknown",
                 json_string("clrwatch may not look it up in /proc, so host_pid is unknown and a kill goes unnoticed. "
                             "For a container, that takes CAP_SYS_PTRACE; `clrwatch doctor` gives the command."));
    if (!figures_are_whole(&summary->history.totals))
        add_note(notes, "events_lost",
                 json_string("Some of its events may be missing, so its totals are lower bounds."));
    if (view->unwatched_ns && view->state != STATE_EXITED && view->now_ns > view->unwatched_ns + SECOND)
        add_note(notes, "not_watched", json_string("No session records it now."));
    return notes;
}

/* The last words of the paths below the process that have something to show. */
static json_t *views_json(const struct coverage *coverage)
{
    json_t *views = json_array();
    for (const struct route *const *route = view_routes; *route; route++)
        if (coverage_has(coverage, (*route)->needs))
            json_array_append_new(views, json_string_nocheck((*route)->path + strlen(VIEW_PATH(""))));
    return views;
}

json_t *process_json(const struct process_view *view, uint64_t window_ns)
{
    const struct identity *identity = &view->summary->identity;
    const struct coverage *coverage = &view->summary->coverage;
    /* clang-format off */
    return json_pack("{s:s, s:o, s:I, s:o, s:o, s:o, s:o, s:s, s:o, s:o, s:b, s:{s:s, s:b, s:s}, s:o, s:o, s:o, s:o}",
        "id", identity->id,
        "host", json_text(identity->host),
        "pid", (json_int_t)identity->pid,
        "host_pid", json_if(identity->host_pid, json_count(identity->host_pid)),
        "pid_namespace", json_if(identity->pid_ns, json_sprintf("%" PRIu64, identity->pid_ns)),
        "name", json_text(identity->name),
        "runtime_version", json_text(identity->runtime_version),
        "state", process_state_names[view->state],
        "first_seen", json_time(identity->first_seen_ns + identity->clock_offset_ns),
        "last_seen", json_time(identity->last_seen_ns + identity->clock_offset_ns),
        "seen_from_start", identity->seen_from_start,
        "profile",
            "process", profile_name(coverage_process_profile(coverage)),
            "process_is_guessed", !coverage->keywords_are_known,
            "session", profile_name(coverage_session_profile(coverage)),
        "notes", notes_json(view),
        "views", views_json(coverage),
        "totals", figures_json(view, &view->summary->history.totals),
        "window", window_json(view, window_ns));
    /* clang-format on */
}
