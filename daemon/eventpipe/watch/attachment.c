#include "eventpipe/watch/attachment.h"

#include "common/clock.h"
#include "common/text.h"
#include "discovery/search.h"
#include "proc/proc.h"

#include <dirent.h>
#include <poll.h>

#define BUFFER_MB 16 /* most of a second of the fastest storm; the runtime takes only what it needs */
#define MAX_OTHER_SESSIONS 16
#define SESSION_THREAD ".NET EventPipe\n"
#define LISTING_PATIENCE (2 * SECOND) /* meanwhile the standing stream is unread, and the closer counts */
#define MAX_LISTING_BYTES (16 * MIB)

/* Each session has a thread, and the one that listens on the socket has the same name. */
static unsigned count_sessions(uint32_t host_pid)
{
    unsigned threads = 0;
    DIR *folder = opendir(proc_path(host_pid, "task").text);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char name[32];
        uint64_t tid;
        threads += text_to_number(entry->d_name, &tid) && proc_read((uint32_t)tid, "comm", name, sizeof name) &&
                   text_equal(name, SESSION_THREAD);
    }
    if (folder)
        closedir(folder);
    return threads ? threads - 1 : 0;
}

/* An idle process keeps the session of a reader that was killed together with its closer, and a runtime allows only 64.
 * Counting them needs no memory, so it holds across any number of crashes. */
static bool has_room(uint32_t host_pid, struct error *error)
{
    unsigned count = count_sessions(host_pid);
    return count < MAX_OTHER_SESSIONS ||
           fail(error, "it has %u EventPipe sessions already, and the rest are left to other tools", count);
}

static int64_t monotonic_offset_ns(uint32_t pid)
{
    AUTO_FREE char *offset = proc_find(pid, "timens_offsets", '\n', "monotonic");
    if (!offset)
        return 0;
    char *nanoseconds;
    int64_t seconds = strtoll(offset, &nanoseconds, 10);
    return seconds * (int64_t)SECOND + strtoll(nanoseconds, NULL, 10);
}

static bool read_to_end(int stream, struct buffer *out)
{
    for (uint64_t deadline_ns = monotonic_ns() + LISTING_PATIENCE; out->size < MAX_LISTING_BYTES;) {
        struct timespec left = to_timespec(minus_or_zero(deadline_ns, monotonic_ns()));
        if (ppoll(&(struct pollfd){ stream, POLLIN, 0 }, 1, &left, NULL) <= 0)
            return false;
        ssize_t size = read(stream, buffer_room(out, 64 * KIB), 64 * KIB);
        if (size <= 0)
            return size == 0;
        out->size += (size_t)size;
    }
    return false;
}

void attachment_list_modules(struct attachment *attachment, bool allows_full_rundown)
{
    /* The runtime would keep any keyword that the standing session lacks. */
    const struct eventpipe_provider provider = { .name = RUNTIME_PROVIDER,
                                                 .keywords = attachment->needs.keywords & (KEYWORD_GC | KEYWORD_LOADER),
                                                 .level = EVENTPIPE_VERBOSE };
    const struct eventpipe_request request = { .providers = &provider,
                                               .provider_count = 1,
                                               .buffer_mb = RUNDOWN_BUFFER_MB,
                                               .omits_stacks = true,
                                               .rundown_keywords = RUNDOWN_MODULES,
                                               .refuses_full_rundown = !allows_full_rundown };
    CLEANUP(eventpipe_close) struct eventpipe_session listing = { 0 };
    if (!eventpipe_start(&listing, attachment->order.host_pid, &request, &(struct error){ "" }))
        return;
    eventpipe_stop(&listing);
    if (!read_to_end(listing.stream, &attachment->modules))
        buffer_clear(&attachment->modules);
}

/* A single file has no libcoreclr.so either, but its JIT has memory for code: mapped twice, or else writable. */
static bool is_native_aot(uint32_t host_pid)
{
    AUTO_FREE char *maps = proc_read_all(host_pid, "maps");
    return *maps && !strstr(maps, "/libcoreclr.so") && !strstr(maps, "doublemapper") && !strstr(maps, " rwxp ");
}

static bool start_session(struct attachment *attachment)
{
    const struct attachment_order *order = &attachment->order;
    attachment->needs = is_native_aot(order->host_pid) ? watch_needs_in_native_aot(order->needs) : order->needs;
    AUTO_FREE uint32_t *ids = NULL;
    size_t id_count = 0;
    for (const struct clr_event_type *type = clr_event_types; type->name; type++)
        if (type->id && type->is_read && attachment->needs.kinds & UINT64_C(1) << type->kind)
            APPEND(ids, id_count, type->id);
    const struct eventpipe_provider provider = { .name = RUNTIME_PROVIDER,
                                                 .keywords = attachment->needs.keywords,
                                                 .level = attachment->needs.level,
                                                 .event_ids = ids,
                                                 .event_id_count = id_count };
    const struct eventpipe_request request = {
        .providers = &provider, .provider_count = 1, .buffer_mb = BUFFER_MB, .omits_stacks = true, .is_standing = true
    };
    attachment->opened_ns = monotonic_ns();
    return eventpipe_start(&attachment->session, order->host_pid, &request, &attachment->problem);
}

static bool describe(struct attachment *attachment)
{
    uint32_t pid = attachment->order.host_pid;
    if (diagnostics_describe(pid, &attachment->runtime, &attachment->problem))
        return true;
    if (!search_finalizer_of(pid))
        fail(&attachment->problem,
             "it is not a .NET process, or is a Native AOT program built without EventSourceSupport");
    return false;
}

void attachment_open(struct attachment *attachment)
{
    uint32_t pid = attachment->order.host_pid;
    struct error *problem = &attachment->problem;
    if (!local_process_read(pid, &attachment->process) ||
        attachment->process.start_ticks != attachment->order.start_ticks) {
        fail(problem, "the process has exited, or /proc does not answer for it");
        return;
    }
    attachment->clock_shift_ns = monotonic_offset_ns((uint32_t)getpid()) - monotonic_offset_ns(pid);

    /* Asking comes first: a stopped process would start a session for each command that has waited for it. */
    if (describe(attachment) && has_room(pid, problem) && start_session(attachment))
        *problem->text = '\0';
}

void attachment_free(struct attachment *attachment)
{
    if (!attachment)
        return;
    eventpipe_close(&attachment->session);
    buffer_clear(&attachment->modules);
    free(attachment);
}
