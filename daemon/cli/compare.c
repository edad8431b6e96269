#include "cli/compare_print.h"

#include "cli/compare_side.h"
#include "cli/recording.h"
#include "common/log.h"
#include "config/value.h"

#define EXIT_WORSE 3
#define EXIT_CANNOT_TELL 4
#define USUAL_THRESHOLD 0.25
#define LARGEST_THRESHOLD 1000

/* A bare number is refused, since 20 could mean a share or a factor. */
static bool parse_threshold(const struct invocation *invocation, const char *name, double *ret, struct error *error)
{
    const char *text = invocation_option(invocation, name);
    struct quantity quantity;
    if (!text)
        return true;
    bool is_share = quantity_parse(text, &quantity) && quantity.kind == QUANTITY_SHARE && !quantity.is_per_second;
    *ret = quantity.value;
    return (is_share && *ret >= 0 && *ret <= LARGEST_THRESHOLD) ||
           fail(error, "--%s \"%s\": expected a percentage such as 25%%", name, text);
}

static bool parse_criteria(const struct invocation *invocation, struct criteria *criteria, struct error *error)
{
    *criteria = (struct criteria){ USUAL_THRESHOLD, -1, invocation_option(invocation, "only") };
    struct error problem;
    if (criteria->only && !comparison_check_names(criteria->only, &problem))
        return fail(error, "--only: %s", problem.text);
    return parse_threshold(invocation, "threshold", &criteria->threshold, error) &&
           parse_threshold(invocation, "time-threshold", &criteria->time_threshold, error);
}

static bool is_recording(const char *operand)
{
    return strchr(operand, '/') || access(operand, F_OK) == 0;
}

static bool gather_recording(const struct invocation *invocation, struct compare_result *result, size_t side)
{
    const char *wanted = side == SIDE_B ? invocation_option(invocation, "process-b") : NULL;
    struct error error;
    AUTO_CONFIGURATION struct configuration *configuration = configuration_for_recording(invocation, &error);
    if (!configuration) {
        log_error("%s", error.text);
        return false;
    }
    return side_of_recording(configuration, result->operands[side], wanted ?: invocation_option(invocation, "process"),
                             &result->members[side], &result->phases[side]);
}

static bool gather_from_daemon(const struct invocation *invocation, struct compare_result *result, size_t side)
{
    struct error error;
    AUTO_CLIENT struct api_client *client = client_new(invocation, &error);
    if (!client) {
        log_error("%s", error.text);
        return false;
    }
    if (side_of_daemon(client, result->operands[side], &result->members[side], &result->phases[side]))
        return true;
    if (!result->members[side].count)
        log_info("\"%s\" is no file, so the daemon was asked for it", result->operands[side]);
    return false;
}

static int exit_status(const struct invocation *invocation, enum outcome outcome)
{
    bool is_gate = invocation_option(invocation, "threshold") || invocation_option(invocation, "time-threshold");
    if (is_gate && outcome == OUTCOME_WORSE)
        return EXIT_WORSE;
    return is_gate && outcome == OUTCOME_UNKNOWN ? EXIT_CANNOT_TELL : EXIT_SUCCESS;
}

static void print_json(const struct compare_result *result)
{
    json_auto_t *json = compare_result_json(result);
    AUTO_FREE char *text = json_render(json, true);
    fputs(text, stdout);
}

static int compare(struct invocation *invocation)
{
    const char *format = invocation_option(invocation, "format") ?: "text";
    if (!text_equal(format, "text") && !text_equal(format, "json"))
        return usage_error(invocation->command, "--format \"%s\": expected text or json", format);
    struct error error;
    CLEANUP(compare_result_clear)
    struct compare_result result = { .operands = { invocation->operands[SIDE_A], invocation->operands[SIDE_B] } };
    if (!parse_criteria(invocation, &result.criteria, &error))
        return usage_error(invocation->command, "%s", error.text);

    for (size_t side = 0; side < SIDES; side++) {
        bool is_gathered = is_recording(result.operands[side]) ? gather_recording(invocation, &result, side)
                                                               : gather_from_daemon(invocation, &result, side);
        if (!is_gathered)
            return EXIT_FAILURE;
    }
    result.comparison = comparison_of(result.phases, &result.criteria);
    if (text_equal(format, "json"))
        print_json(&result);
    else
        compare_print_text(&result);
    return finish_output() ?: exit_status(invocation, result.comparison.outcome);
}

const struct command command_compare = {
    .name = "compare",
    .operands = "A B",
    .summary = "Tell whether B is worse than A. Each is a recording, or a daemon's pid, id or SERVICE@VERSION.",
    .min_operands = 2,
    .max_operands = 2,
    .setting_flags = " workers max-processes ",
    .options = { { "threshold", "PERCENT",
                   "Exit with 3 if a count or a size grew by more than this, such as 25%, or if a cause came. Exit "
                   "with "
                   "4 if that cannot be told." },
                 { "time-threshold", "PERCENT", "Judge times too. They vary with the machine's load." },
                 { "only", "NAME,...", "Judge only these, such as startup, causes or steady.gc." },
                 { "process", "PID|NAME|ID", "The process or service to take from a recording that has several." },
                 { "process-b", "PID|NAME|ID", "The same for B, if it differs." },
                 { "format", "text|json", "Default: text." },
                 CLIENT_OPTIONS,
                 CONFIG_OPTION },
    .run = compare,
};
