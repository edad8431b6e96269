/* The code map, as a perf map and as a lookup. */
#include "analysis/code_map.h"
#include "api/views/view.h"

#include <inttypes.h>

/* As the runtime spells them in its own map. */
static const char *const tier_names[TIER_COUNT] = {
    "Unknown",        "MinOptJitted",      "Optimized",        "QuickJitted",
    "OptimizedTier1", "OptimizedTier1OSR", "InstrumentedTier", "InstrumentedTierOptimized",
};

static const struct parameter tiers = {
    "tiers", PARAMETER_SWITCH, "true", 0, 0, NULL, "Put the tier after each name."
};
static const struct parameter address = {
    "address", PARAMETER_ADDRESS, NULL, 0, 0, NULL, "In hexadecimal. Without it, only the state of the map is given."
};

/* Why the map may be wrong, or NULL. */
static const char *caveat_of(const struct detail *detail)
{
    AUTO_ENTRIES struct entries kept = journals_select(&detail->journals, ENTRY_BIT(METHOD));
    if (!detail->view.summary->identity.seen_from_start && !detail->has_rundown)
        return "the process compiled methods before it was first seen; a rundown recovers them";
    if (!detail_knows_all_code(detail))
        return "some of the process's events are missing";
    if (kept.count < total_of(detail, FIGURE_JIT_METHODS))
        return "older methods have been evicted; raise detail_memory";
    if (total_of(detail, FIGURE_JIT_DYNAMIC) && !coverage_has(&detail->view.summary->coverage, ASPECT_METHOD_UNLOADS))
        return "unloads of methods are not recorded, so collected dynamic methods stay until their address is reused";
    return NULL;
}

/* "RETURN [Assembly] Type::Name(PARAMETERS)" */
static char *runtime_style_name(const struct detail *detail, const struct entry *entry)
{
    AUTO_FREE char *space = entry_decoded(entry, 0);
    AUTO_FREE char *name = entry_decoded(entry, 1);
    AUTO_FREE char *signature = entry_decoded(entry, 2);
    const char *parameters = strchrnul(signature, '(');
    const char *module =
        detail_module_name(detail, ((const struct method_body *)entry_body(entry))->module_serial) ?: "";
    int result_length = (int)(parameters - signature);
    while (result_length && signature[result_length - 1] == ' ')
        result_length--;
    AUTO_FREE char *full =
        must_format("%.*s%s[%.*s] %s::%s%s", result_length, signature, result_length ? " " : "",
                    (int)strlen(module) - (text_ends_with(module, ".dll") ? 4 : 0), module, space, name, parameters);
    return text_printable(full);
}

static void show_perf_map(struct query *query)
{
    const struct detail *detail = query->detail;
    AUTO_ENTRIES struct entries map = code_map_at(&detail->journals, event_time_argument(query, &time_at, UINT64_MAX));
    struct buffer out = { 0 };
    size_t i = 0;
    for (; i < map.count && query_claim(query, &out, map.count * sizeof *map.items); i++) {
        const struct method_body *method = entry_body(map.items[i]);
        AUTO_FREE char *name = runtime_style_name(detail, map.items[i]);
        buffer_format(&out, "%" PRIx64 " %x %s", method->address, method->size, name);
        if (query_argument(query, &tiers).number)
            buffer_format(&out, "[%s]", tier_names[clr_method_tier(method->flags)]);
        buffer_append_text(&out, "\n");
    }
    reply_buffer(query, "text/plain; charset=utf-8", &out);
    query->reply.caveat = i < map.count ? "the map is too large for one answer, and is cut short" : caveat_of(detail);
}

static void look_up(struct query *query)
{
    const struct detail *detail = query->detail;
    struct argument wanted = query_argument(query, &address);
    AUTO_ENTRIES struct entries map = code_map_at(&detail->journals, event_time_argument(query, &time_at, UINT64_MAX));
    const struct entry *entry = wanted.text ? code_map_find(&map, wanted.number) : NULL;
    const char *caveat = caveat_of(detail);
    /* clang-format off */
    reply_view(query, view_json(detail, LOADER_LOG_BITS), json_pack("{s:b, s:o, s:s, s:o, s:o, s:o}",
        "complete", !caveat,
        "incomplete_because", json_text(caveat),
        "note", "Precompiled (ReadyToRun) code and the runtime's native stubs are not in the map.",
        "live_methods", json_count(map.count),
        "method", entry ? method_json(detail, entry) : json_null(),
        "offset_bytes", entry ? json_count(wanted.number - ((const struct method_body *)entry_body(entry))->address) : json_null()));
    /* clang-format on */
}

const struct route route_perf_map = {
    DETAIL_VIEW("perf.map"),
    .handle = show_perf_map,
    .summary = "The live compiled methods, for perf. The header Clrwatch-Incomplete says if some are missing.",
    .parameters = { &tiers, &time_at },
    .other_types = "text/plain",
    .needs = ASPECT_JIT,
};
const struct route route_code = {
    DETAIL_VIEW("code"),
    .handle = look_up,
    .summary = "The method that held an address at a time.",
    .parameters = { &address, &time_at },
    .schema = "Code",
    .needs = ASPECT_JIT,
};
