#include "analysis/timeline.h"
#include "api/views/view.h"

#include <inttypes.h>

#define DEFAULT_JSON_STEPS 1000
#define MAX_STEPS 200000
#define MAX_BARS 50000
#define MAX_INDENT 64

enum { FORMAT_JSON, FORMAT_TEXT, FORMAT_CSV, FORMAT_CHROME };
enum { PHASE_ALL, PHASE_STARTUP, PHASE_RECENT };
static const char *const formats[] = { "json", "text", "csv", "chrome", NULL };
static const char *const phases[] = { "all", "startup", "recent", NULL };

static const struct parameter format = { "format",
                                         PARAMETER_CHOICE,
                                         "json",
                                         0,
                                         0,
                                         formats,
                                         "chrome is the trace-event JSON that Perfetto and speedscope open." };
static const struct parameter kind = { "kind", PARAMETER_CHOICES, NULL, 0, 0, step_kind_names, "Only these kinds." };
static const struct parameter thread = { "thread", PARAMETER_COUNT, NULL, 1, UINT32_MAX, NULL, "Only this thread." };
static const struct parameter phase = {
    "phase", PARAMETER_CHOICE, "all", 0, 0, phases, "The first minute, which is kept apart, or what followed."
};
static const struct parameter nested = {
    "nested", PARAMETER_SWITCH, "true", 0, 0, NULL, "Give depth and exclusive time."
};
static const struct parameter limit = {
    "limit", PARAMETER_COUNT, NULL, 1, MAX_STEPS, NULL, "The most to list: 1,000 by default in JSON, else 200,000."
};

static const struct parameter search = {
    "search",
    PARAMETER_TEXT,
    NULL,
    0,
    0,
    NULL,
    "Only operations whose name holds this, in any case. It applies to every table."
};
static const struct parameter most_bars = {
    "bars",
    PARAMETER_COUNT,
    NULL,
    1,
    MAX_BARS,
    NULL,
    "In JSON, give all operations of the listed threads, and merge the shortest until there are at most this many."
};

static const struct table operation_table = { .name = "operations" };
static const struct table thread_table = {
    .name = "threads",
    .amounts = { "thread", "operations", "seconds", "start_seconds", "end_seconds" },
    .sort = "thread",
    .ascends = true,
};
static const struct table slowest_table = {
    .name = "slowest",
    .amounts = { "inclusive_seconds", "exclusive_seconds", "start_seconds", "thread" },
    .sort = "inclusive_seconds",
    .preview = 20,
};

static const enum aspect kind_needs[STEP_KINDS] = {
    [STEP_JIT] = ASPECT_JIT,
    [STEP_R2R_FOUND] = ASPECT_READY_TO_RUN,
    [STEP_R2R_NOT_FOUND] = ASPECT_READY_TO_RUN,
    [STEP_ASSEMBLY] = ASPECT_ASSEMBLY_LOADS,
    [STEP_BIND] = ASPECT_BINDS,
    [STEP_TYPE] = ASPECT_TYPE_LOADS,
};

struct listing {
    const struct detail *detail;
    bool lacks_kind; /* one that was asked for by name */
    struct steps steps;
    struct page slice;
    bool is_nested;
};

static uint64_t since_first_seen(const struct listing *listing, const struct step *step)
{
    return minus_or_zero(step->entry->start_ns, listing->detail->view.summary->identity.first_seen_ns);
}

static double to_ms(uint64_t ns)
{
    return (double)ns / MILLISECOND;
}

/* What tells this step from another of the same name. The caller frees it. */
static char *step_remark(const struct step *step)
{
    const struct entry *entry = step->entry;
    if (step->kind == STEP_JIT)
        return must_strdup(figure_last_word(FIGURE_TIER_UNKNOWN +
                                            clr_method_tier(((const struct method_body *)entry_body(entry))->flags)));
    if (step->kind == STEP_TYPE)
        return must_format("level %u", entry->detail);
    if (step->kind != STEP_BIND)
        return must_strdup("");
    if (!(entry->detail & BIND_SUCCEEDED))
        return must_strdup("failed");
    return must_strdup(entry->detail & BIND_CACHED ? "cached" : "");
}

static json_t *bar_json(const struct listing *listing, const struct bar *bar)
{
    const struct step *step = bar->longest;
    uint64_t origin_ns = listing->detail->view.summary->identity.first_seen_ns;
    bool is_timed = bar->steps > 1 || step->entry->end_ns > step->entry->start_ns;
    /* clang-format off */
    return json_pack("{s:I, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
        "thread", (json_int_t)step->entry->tid,
        "kind", step_kind_names[step->kind],
        "name", taken_text_json(step_name(step)),
        "remark", taken_text_json(step_remark(step)),
        "start_seconds", json_seconds(minus_or_zero(bar->start_ns, origin_ns)),
        "inclusive_seconds", json_if(is_timed, json_seconds(bar->end_ns - bar->start_ns)),
        "exclusive_seconds", json_if(is_timed && listing->is_nested, json_seconds(bar->exclusive_ns)),
        "depth", json_if(listing->is_nested, json_count(bar->depth)),
        "count", json_count(bar->steps));
    /* clang-format on */
}

static json_t *step_json(const void *listing, const void *item)
{
    const struct step *step = item;
    uint64_t start_ns = step->entry->start_ns;
    return bar_json(listing,
                    &(struct bar){ step, start_ns, start_ns + step->inclusive_ns, step->exclusive_ns, step->depth, 1 });
}

static json_t *threads_json(const struct listing *listing)
{
    const struct steps *steps = &listing->steps;
    json_t *threads = json_array();
    for (size_t first = 0, end; first < steps->count; first = end) {
        uint32_t tid = steps->items[first].entry->tid;
        uint64_t busy_ns = 0, last_ns = 0;
        for (end = first; end < steps->count && steps->items[end].entry->tid == tid; end++) {
            busy_ns += steps->items[end].exclusive_ns;
            last_ns = MAX(last_ns, since_first_seen(listing, &steps->items[end]) + steps->items[end].inclusive_ns);
        }
        /* clang-format off */
        json_array_append_new(threads, json_pack("{s:I, s:o, s:o, s:o, s:o}",
            "thread", (json_int_t)tid,
            "operations", json_count(end - first),
            "seconds", json_seconds(busy_ns),
            "start_seconds", json_seconds(since_first_seen(listing, &steps->items[first])),
            "end_seconds", json_seconds(last_ns)));
        /* clang-format on */
    }
    return threads;
}

static int longest_first(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return (a->inclusive_ns < b->inclusive_ns) - (a->inclusive_ns > b->inclusive_ns);
}

static json_t *slowest_json(const struct query *query, json_t *view, const struct listing *listing, bool is_cut)
{
    AUTO_FREE struct step *timed = must_zalloc(listing->steps.count * sizeof *timed);
    size_t count = 0;
    for (size_t i = 0; i < listing->steps.count; i++)
        if (listing->steps.items[i].inclusive_ns)
            timed[count++] = listing->steps.items[i];
    qsort(timed, count, sizeof *timed, longest_first);
    return view_list(query, view, &slowest_table, ROWS(timed, count, step_json, listing), is_cut);
}

static void keep_threads(struct steps *steps, const json_t *threads)
{
    CLEANUP(id_map_clear) struct id_map listed = { 0 };
    for (size_t i = 0; i < json_array_size(threads); i++) /* the map cannot hold 0 */
        id_map_add(&listed, (uint64_t)json_integer_value(json_object_get(json_array_get(threads, i), "thread")) + 1,
                   SIZE_MAX);
    size_t kept = 0;
    for (size_t i = 0; i < steps->count; i++)
        if (id_map_find(&listed, (uint64_t)steps->items[i].entry->tid + 1))
            steps->items[kept++] = steps->items[i];
    steps->count = kept;
}

/* It follows the nesting, so that what is found has its true depth and exclusive time. */
static void keep_found(struct steps *steps, const struct search_text *sought)
{
    size_t kept = 0;
    for (size_t i = 0; i < steps->count; i++) {
        AUTO_FREE char *name = step_name(&steps->items[i]);
        if (search_finds(sought, name))
            steps->items[kept++] = steps->items[i];
    }
    steps->count = kept;
}

/* Whether that step is still in the slice, which ends early if its text grows too long. */
static bool goes_on(struct query *query, struct listing *listing, size_t index, struct buffer *out)
{
    bool fits = query_claim(query, out, listing->steps.count * sizeof *listing->steps.items);
    if (!fits && index > listing->slice.first)
        listing->slice.end = MIN(listing->slice.end, index);
    return index < listing->slice.end;
}

/* Step by step, since one tree of them all would take many times the memory of its text. */
static void reply_as_json(struct query *query, struct listing *listing)
{
    const struct detail *detail = listing->detail;
    json_t *view = view_json(detail, LOADER_LOG_BITS);
    for (enum step_kind which = 0; which < STEP_KINDS; which++)
        view_has(detail, view, step_kind_names[which], kind_needs[which]);
    bool is_cut = view_has_evicted(detail, LOADER_LOG_BITS);
    json_t *threads = view_list_array(query, view, &thread_table, threads_json(listing), is_cut);
    json_t *slowest = slowest_json(query, view, listing, is_cut);

    size_t most = query_argument(query, &most_bars).number, unfiltered = listing->slice.unfiltered;
    struct bars bars = { 0 };
    if (most) {
        keep_threads(&listing->steps, threads);
        bars = timeline_bars(&listing->steps, most);
        listing->slice = (struct page){ .end = bars.count, .total = bars.count, .unfiltered = unfiltered };
    }
    struct buffer out = { 0 };
    buffer_append_text(&out, "{\"operations\":[");
    for (size_t i = listing->slice.first; goes_on(query, listing, i, &out); i++) {
        buffer_append_text(&out, i > listing->slice.first ? "," : "");
        json_append(&out, most ? bar_json(listing, &bars.items[i]) : step_json(listing, &listing->steps.items[i]));
    }
    free(bars.items);
    buffer_append_text(&out, "]");

    view_note_page(query, view, &operation_table, listing->slice, is_cut);
    /* clang-format off */
    json_object_update_new(view, json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}",
        "origin", event_time_json(detail, detail->view.summary->identity.first_seen_ns),
        "startup_until", json_if(detail->journals.startup_until_ns, event_time_json(detail, detail->journals.startup_until_ns)),
        "seconds", json_seconds(listing->steps.outermost_ns),
        "merged_below_seconds", json_if(bars.merged_below_ns, json_seconds(bars.merged_below_ns)),
        "threads", threads,
        "slowest", slowest));
    /* clang-format on */
    AUTO_FREE char *rest = json_render(view, false);
    json_decref(view);
    buffer_format(&out, ",%s", rest + strlen("{"));
    reply_buffer(query, "application/json", &out);
}

static char *printable_name(const struct step *step)
{
    AUTO_FREE char *name = step_name(step);
    return text_printable(name);
}

static void reply_as_text(struct query *query, struct listing *listing)
{
    struct buffer out = { 0 };
    buffer_format(&out, "%8s %12s %13s%s  Operation\n", "Thread", "Start ms", "Inclusive ms",
                  listing->is_nested ? "  Exclusive ms" : "");
    for (size_t i = listing->slice.first; goes_on(query, listing, i, &out); i++) {
        const struct step *step = &listing->steps.items[i];
        buffer_format(&out, "%8u %12.3f %13.3f", step->entry->tid, to_ms(since_first_seen(listing, step)),
                      to_ms(step->inclusive_ns));
        if (listing->is_nested)
            buffer_format(&out, " %13.3f%*s", to_ms(step->exclusive_ns), 2 * (int)MIN(step->depth, MAX_INDENT), "");
        AUTO_FREE char *name = printable_name(step);
        AUTO_FREE char *remark = step_remark(step);
        buffer_format(&out, "  %s %s%s%s%s\n", step_kind_names[step->kind], name, *remark ? " (" : "", remark,
                      *remark ? ")" : "");
    }
    reply_buffer(query, "text/plain; charset=utf-8", &out);
}

/* A spreadsheet takes a cell that starts with one of these for a formula, unless an apostrophe comes first. */
static void append_cell(struct buffer *out, const char *text)
{
    char first = text[strspn(text, " ")];
    buffer_append_text(out, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (; *text; text++)
        buffer_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    buffer_append_text(out, "\"");
}

static void reply_as_csv(struct query *query, struct listing *listing)
{
    struct buffer out = { 0 };
    /* Without the mark, Excel reads the file in the system's code page. */
    buffer_format(&out, UTF8_BOM "thread,start_ms,inclusive_ms,%skind,remark,name\r\n",
                  listing->is_nested ? "exclusive_ms,depth," : "");
    for (size_t i = listing->slice.first; goes_on(query, listing, i, &out); i++) {
        const struct step *step = &listing->steps.items[i];
        buffer_format(&out, "%u,%.6f,%.6f,", step->entry->tid, to_ms(since_first_seen(listing, step)),
                      to_ms(step->inclusive_ns));
        if (listing->is_nested)
            buffer_format(&out, "%.6f,%u,", to_ms(step->exclusive_ns), step->depth);
        AUTO_FREE char *name = printable_name(step);
        AUTO_FREE char *remark = step_remark(step);
        buffer_format(&out, "%s,%s,", step_kind_names[step->kind], remark);
        append_cell(&out, name);
        buffer_append_text(&out, "\r\n");
    }
    reply_buffer(query, "text/csv; charset=utf-8", &out);
    query->reply.file_name = "timeline.csv";
}

static void reply_as_chrome(struct query *query, struct listing *listing)
{
    const struct identity *identity = &listing->detail->view.summary->identity;
    struct buffer out = { 0 };
    buffer_append_text(&out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n");
    json_append(&out, json_pack("{s:s, s:s, s:I, s:{s:s}}", "ph", "M", "name", "process_name", "pid",
                                (json_int_t)identity->pid, "args", "name", *identity->name ? identity->name : ".NET"));
    for (size_t i = listing->slice.first; goes_on(query, listing, i, &out); i++) {
        const struct step *step = &listing->steps.items[i];
        AUTO_FREE char *name = step_name(step);
        buffer_append_text(&out, ",");
        json_append(&out,
                    json_pack("{s:s, s:s++, s:s, s:I, s:I, s:f, s:f}", "ph", "X", "name", step_kind_names[step->kind],
                              " ", name, "cat", step_kind_names[step->kind], "pid", (json_int_t)identity->pid, "tid",
                              (json_int_t)step->entry->tid, "ts", (double)since_first_seen(listing, step) / MICROSECOND,
                              "dur", (double)step->inclusive_ns / MICROSECOND));
    }
    buffer_append_text(&out, "]}\n");
    reply_buffer(query, "application/json", &out);
    query->reply.file_name = "timeline.trace.json";
}

static struct timeline_filter filter_of(const struct query *query)
{
    struct argument kinds = query_argument(query, &kind);
    struct timeline_filter filter = { kinds.text ? (unsigned)kinds.number : ~0U,
                                      (uint32_t)query_argument(query, &thread).number,
                                      event_time_argument(query, &time_from, 0),
                                      event_time_argument(query, &time_to, UINT64_MAX),
                                      query->detail->slowest,
                                      SLOWEST_METHODS };
    uint64_t which = query_argument(query, &phase).number, border_ns = query->detail->journals.startup_until_ns;
    if (which == PHASE_STARTUP)
        filter.to_ns = MIN(filter.to_ns, border_ns);
    if (which == PHASE_RECENT)
        filter.from_ns = MAX(filter.from_ns, border_ns);
    return filter;
}

static const char *caveat_of(const struct listing *listing)
{
    if (listing->slice.end < listing->slice.total)
        return "more operations follow; use offset";
    if (listing->lacks_kind)
        return "a kind that was asked for is not recorded; it needs the profile detailed";
    if (!detail_is_whole(listing->detail))
        return "the process's start or some of its events were not seen";
    if (view_has_evicted(listing->detail, LOADER_LOG_BITS))
        return "older operations have been evicted; raise detail_memory";
    return NULL;
}

static unsigned recorded_kinds(const struct detail *detail)
{
    unsigned kinds = 0;
    for (enum step_kind which = 0; which < STEP_KINDS; which++)
        kinds |= (unsigned)coverage_has(&detail->view.summary->coverage, kind_needs[which]) << which;
    return kinds;
}

static void show_timeline(struct query *query)
{
    static void (*const replies[])(struct query *, struct listing *) = {
        [FORMAT_JSON] = reply_as_json,
        [FORMAT_TEXT] = reply_as_text,
        [FORMAT_CSV] = reply_as_csv,
        [FORMAT_CHROME] = reply_as_chrome,
    };
    struct timeline_filter filter = filter_of(query);
    unsigned recorded = recorded_kinds(query->detail);
    if (!(filter.kinds & recorded)) {
        reply_needs_profile(query, aspect_profile(kind_needs[__builtin_ctz(filter.kinds)]));
        return;
    }
    if (!check_time_span(query, &time_from, &time_to))
        return;
    if (query_table(query) == &slowest_table && query_argument(query, &limit).number > list_limit.max) {
        reply_bad_parameter(query, limit.name, "the table slowest gives at most 10000 at a time");
        return;
    }
    struct listing listing = { .detail = query->detail,
                               .lacks_kind = query_argument(query, &kind).number & ~recorded,
                               .steps = timeline_build(&query->detail->journals, &filter),
                               .is_nested = query_argument(query, &nested).number };
    uint64_t how = query_argument(query, &format).number;
    size_t unfiltered = listing.steps.count;
    struct search_text sought = search_text_of(query_argument(query, &search).text);
    if (*sought.text)
        keep_found(&listing.steps, &sought);
    struct table_request request = query_table_request(query, &operation_table);
    if (request.limit == SIZE_MAX)
        request.limit = how == FORMAT_JSON ? DEFAULT_JSON_STEPS : MAX_STEPS;
    listing.slice = page_of(&request, listing.steps.count);
    listing.slice.unfiltered = unfiltered;
    replies[how](query, &listing);
    query->reply.caveat = how == FORMAT_JSON ? NULL : caveat_of(&listing);
    steps_free(&listing.steps);
}

const struct route route_timeline = {
    DETAIL_VIEW("timeline"),
    .handle = show_timeline,
    .summary =
        "Compilations, lookups of precompiled code, binds, assembly loads and type loads, in order for each thread.",
    .parameters = { &format, &kind, &thread, &phase, &time_from, &time_to, &nested, &search, &most_bars, &list_table,
                    &list_sort, &list_order, &list_offset, &limit },
    .tables = { &operation_table, &thread_table, &slowest_table },
    .schema = "TimelineOrTrace",
    .other_types = "text/plain text/csv",
    .needs = ASPECT_JIT,
};
