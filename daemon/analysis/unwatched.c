#include "analysis/unwatched.h"

#include "common/clock.h"
#include "common/id_map.h"
#include "discovery/diagnosis.h"

/* For the first events of a process whose tracer works, or its introduction, to reach the roster. */
#define PATIENCE (10 * SECOND)
#define PID_BITS 22

/* This also finds a process of a container whose pid on the host the tracker could not learn. */
static uint64_t key_of(uint32_t pid, uint64_t start_ticks)
{
    return start_ticks << PID_BITS | pid;
}

static struct id_map index_living(const struct roster *roster)
{
    struct id_map places = { 0 };
    for (size_t i = 0; i < roster->count; i++) {
        const struct identity *identity = &roster->views[i]->summary->identity;
        if (roster->views[i]->state != STATE_EXITED && identity->start_ticks)
            *id_map_add(&places, key_of(identity->pid, identity->start_ticks), SIZE_MAX) = i;
    }
    return places;
}

static bool is_watched(const struct discovered *found, const struct process_view *view)
{
    if (!view || view->unwatched_ns)
        return false;
    if (coverage_is_watched(&view->summary->coverage))
        return true;

    /* The roster is newer than a diagnosis. But a process that has the bridge is in it even if its runtime is mute. */
    return !found->obstacle.kind || diagnosis_can_change(found->obstacle.kind);
}

static struct obstacle obstacle_of(const struct discovered *found, uint64_t now_ns)
{
    const struct obstacle *obstacle = &found->obstacle;
    bool may_be_on_its_way = !obstacle->kind || obstacle->kind == OBSTACLE_UNREADABLE;
    if (!found->diagnosed_ns || (may_be_on_its_way && now_ns < found->diagnosed_ns + PATIENCE))
        return (struct obstacle){ 0 };
    if (obstacle->kind)
        return obstacle_new(obstacle->kind, obstacle->remedy, "%s", obstacle->message);
    return obstacle_new(OBSTACLE_NO_SESSION, AS_ROOT("clrwatch doctor  # it checks the session"),
                        "its tracer works, but no session that clrwatch reads records it, or max_processes is reached");
}

struct unwatched unwatched_find(const struct discoveries *discoveries, const struct roster *roster, uint64_t now_ns)
{
    struct unwatched unwatched = { 0 };
    CLEANUP(id_map_clear) struct id_map living = index_living(roster);
    for (size_t i = 0; i < discoveries->count; i++) {
        const struct discovered *found = discoveries->items[i];
        const uint64_t *place = id_map_find(&living, key_of(found->process.pid, found->process.start_ticks));
        if (is_watched(found, place ? roster->views[*place] : NULL))
            continue;
        struct unwatched_process item = { &found->process, obstacle_of(found, now_ns) };
        if (item.obstacle.kind)
            APPEND(unwatched.items, unwatched.count, item);
    }
    return unwatched;
}

void unwatched_clear(struct unwatched *unwatched)
{
    for (size_t i = 0; i < unwatched->count; i++)
        obstacle_clear(&unwatched->items[i].obstacle);
    free(unwatched->items);
}
