#include "lttng/supervisor/event_rules.h"

#include "clr/event_types.h"
#include "common/text.h"

#include <fnmatch.h>
#include <lttng/lttng.h>

/* A session follows only the processes that pass all three. */
static const struct {
    enum lttng_process_attr attribute;
    const char *name;
} process_filters[] = {
    { LTTNG_PROCESS_ATTR_VIRTUAL_PROCESS_ID, "vpid" },
    { LTTNG_PROCESS_ATTR_VIRTUAL_USER_ID, "vuid" },
    { LTTNG_PROCESS_ATTR_VIRTUAL_GROUP_ID, "vgid" },
};

struct rule_list {
    struct lttng_event *rules; /* owned */
    int count;
};

static void rule_list_clear(struct rule_list *list)
{
    free(list->rules);
}

static bool list_rules(struct lttng_handle *handle, const char *channel, struct rule_list *ret,
                       struct control_error *error)
{
    ret->count = lttng_list_events(handle, channel, &ret->rules);
    return ret->count >= 0 || control_failed(error, "list the session's events", ret->count);
}

static bool is_rule_for(struct lttng_event *rule, const struct clr_event_type *type)
{
    const char *filter = NULL;
    lttng_event_get_filter_expression(rule, &filter);
    return text_equal(rule->name, type->name) && text_equal(filter ?: "", type->filter ?: "") &&
           rule->loglevel_type == LTTNG_EVENT_LOGLEVEL_ALL;
}

static bool is_in_profile(struct lttng_event *rule, enum profile profile)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++)
        if (clr_profile_enables(profile, type) && is_rule_for(rule, type))
            return true;
    return false;
}

static struct lttng_event *find_rule(const struct rule_list *list, const struct clr_event_type *type)
{
    for (int i = 0; i < list->count; i++)
        if (is_rule_for(&list->rules[i], type))
            return &list->rules[i];
    return NULL;
}

static void compare_rules(const struct rule_list *list, enum profile profile, struct rule_findings *findings)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        if (!clr_profile_enables(profile, type))
            continue;
        const struct lttng_event *rule = find_rule(list, type);
        if (!rule)
            FORMAT(findings->mismatch, "it lacks %s, which the profile %s has", type->name, profile_name(profile));
        else if (!rule->enabled)
            FORMAT(findings->switched_off, "the event %s", rule->name);
    }
    for (int i = 0; i < list->count; i++)
        if (!is_in_profile(&list->rules[i], profile))
            FORMAT(findings->mismatch, "it has %s, which the profile %s does not", list->rules[i].name,
                   profile_name(profile));
}

static void destroy_filter_at(struct lttng_process_attr_tracker_handle **filter)
{
    lttng_process_attr_tracker_handle_destroy(*filter);
}

static bool open_filter(const char *session, size_t index, struct lttng_process_attr_tracker_handle **ret,
                        struct control_error *error)
{
    enum lttng_error_code result =
        lttng_session_get_tracker_handle(session, LTTNG_DOMAIN_UST, process_filters[index].attribute, ret);
    return result == LTTNG_OK || control_failed(error, "ask which processes the session follows", (int)result);
}

static bool compare_process_filters(const char *session, struct rule_findings *findings, struct control_error *error)
{
    for (size_t i = 0; i < COUNT_OF(process_filters); i++) {
        CLEANUP(destroy_filter_at) struct lttng_process_attr_tracker_handle *filter = NULL;
        enum lttng_tracking_policy policy = LTTNG_TRACKING_POLICY_INCLUDE_ALL;
        if (!open_filter(session, i, &filter, error))
            return false;
        lttng_process_attr_tracker_handle_get_tracking_policy(filter, &policy);
        if (policy != LTTNG_TRACKING_POLICY_INCLUDE_ALL)
            FORMAT(findings->switched_off, "the tracing of some processes, by their %s", process_filters[i].name);
    }
    return true;
}

bool event_rules_compare(const char *session, enum profile profile, struct rule_findings *ret,
                         struct control_error *error)
{
    AUTO_HANDLE struct lttng_handle *handle = control_handle(session);
    CLEANUP(rule_list_clear) struct rule_list list = { 0 };
    AUTO_FREE struct lttng_channel *channels = NULL;
    *ret = (struct rule_findings){ 0 };
    int channel_count = lttng_list_channels(handle, &channels);
    if (channel_count < 0)
        return control_failed(error, "list the session's channels", channel_count);
    if (!list_rules(handle, CONTROL_CHANNEL, &list, error))
        return false;
    compare_rules(&list, profile, ret);
    if (channel_count && !channels->enabled)
        FORMAT(ret->switched_off, "the channel " CONTROL_CHANNEL);
    return compare_process_filters(session, ret, error);
}

static bool selects(struct lttng_event *rule, const struct clr_event_type *type)
{
    const char *excluded;
    for (size_t i = 0; (int)i < lttng_event_get_exclusion_name_count(rule); i++)
        if (lttng_event_get_exclusion_name(rule, i, &excluded) == 0 && fnmatch(excluded, type->name, 0) == 0)
            return false;
    return fnmatch(rule->name, type->name, 0) == 0;
}

/* Another rule, even of another channel, may record the event in place of one that is off. */
static void inspect_tracepoint(const char *session, const struct clr_event_type *type,
                               const struct lttng_channel *channels, const struct rule_list *lists, int channel_count,
                               struct rule_findings *findings)
{
    const struct lttng_channel *channel = NULL;
    const struct lttng_event *rule = NULL;
    for (int i = 0; i < channel_count; i++)
        for (int j = 0; j < lists[i].count; j++) {
            if (!selects(&lists[i].rules[j], type))
                continue;
            channel = &channels[i];
            rule = &lists[i].rules[j];
            if (channel->enabled && rule->enabled)
                return;
        }
    if (!rule)
        return;

    AUTO_FREE char *session_word = text_shell_word(session);
    AUTO_FREE char *channel_word = text_shell_word(channel->name);
    AUTO_FREE char *rule_word = text_shell_word(rule->name);
    if (channel->enabled) {
        FORMAT(findings->switched_off, "the event %s", rule->name);
        FORMAT(findings->remedy, "lttng enable-event --userspace --session=%s --channel=%s %s", session_word,
               channel_word, rule_word);
    } else {
        FORMAT(findings->switched_off, "the channel %s", channel->name);
        FORMAT(findings->remedy, "lttng enable-channel --userspace --session=%s %s", session_word, channel_word);
    }
}

bool event_rules_inspect(const char *session, struct rule_findings *ret, struct control_error *error)
{
    AUTO_HANDLE struct lttng_handle *handle = control_handle(session);
    AUTO_FREE struct lttng_channel *channels = NULL;
    size_t domain_count;
    *ret = (struct rule_findings){ 0 };
    int count = control_list_channels(session, &channels, &domain_count);
    if (count <= 0)
        return count == 0 || control_failed(error, "list the session's channels", count);

    AUTO_FREE struct rule_list *lists = must_zalloc((size_t)count * sizeof *lists);
    bool is_listed = true;
    for (int i = 0; i < count && is_listed; i++)
        is_listed = list_rules(handle, channels[i].name, &lists[i], error);
    for (const struct clr_event_type *type = clr_event_types; is_listed && type->name; type++)
        if (type->profile != PROFILE_NONE)
            inspect_tracepoint(session, type, channels, lists, count, ret);
    for (int i = 0; i < count; i++)
        rule_list_clear(&lists[i]);
    return is_listed;
}

bool event_rules_switch_off_others(const char *session, enum profile profile, struct control_error *error)
{
    AUTO_HANDLE struct lttng_handle *handle = control_handle(session);
    CLEANUP(rule_list_clear) struct rule_list list = { 0 };
    if (!list_rules(handle, CONTROL_CHANNEL, &list, error))
        return false;
    for (int i = 0; i < list.count; i++) {
        if (!list.rules[i].enabled || is_in_profile(&list.rules[i], profile))
            continue;
        int result = lttng_disable_event(handle, list.rules[i].name, CONTROL_CHANNEL);
        if (result < 0)
            return control_failed(error, "disable an event", result);
    }
    return true;
}

static bool switch_on_profile(struct lttng_handle *handle, enum profile profile, struct control_error *error)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        if (!clr_profile_enables(profile, type))
            continue;
        struct lttng_event *event = must(lttng_event_create());
        FORMAT(event->name, "%s", type->name);
        event->type = LTTNG_EVENT_TRACEPOINT;
        event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
        event->loglevel = -1;
        int result = lttng_enable_event_with_filter(handle, event, CONTROL_CHANNEL, type->filter);
        lttng_event_destroy(event);
        if (!control_done(result, LTTNG_ERR_UST_EVENT_ENABLED, "enable an event", error))
            return false;
    }
    return true;
}

static bool switch_on_channel(struct lttng_handle *handle, struct control_error *error)
{
    AUTO_FREE struct lttng_channel *channels = NULL;
    int result = lttng_list_channels(handle, &channels);
    if (result > 0 && !channels->enabled) {
        channels->enabled = 1;
        result = lttng_enable_channel(handle, channels);
    }
    return control_done(result, LTTNG_ERR_UST_CHAN_EXIST, "enable the channel", error);
}

static bool follow_all_processes(const char *session, struct control_error *error)
{
    for (size_t i = 0; i < COUNT_OF(process_filters); i++) {
        CLEANUP(destroy_filter_at) struct lttng_process_attr_tracker_handle *filter = NULL;
        if (!open_filter(session, i, &filter, error))
            return false;
        if (lttng_process_attr_tracker_handle_set_tracking_policy(filter, LTTNG_TRACKING_POLICY_INCLUDE_ALL))
            return fail(&error->error, "cannot make the session follow every %s", process_filters[i].name);
    }
    return true;
}

/* Switching off goes first, since it goes by name and may take one of the profile's rules along. */
bool event_rules_apply(const char *session, enum profile profile, struct control_error *error)
{
    AUTO_HANDLE struct lttng_handle *handle = control_handle(session);
    return event_rules_switch_off_others(session, profile, error) && switch_on_profile(handle, profile, error) &&
           switch_on_channel(handle, error) && follow_all_processes(session, error);
}
