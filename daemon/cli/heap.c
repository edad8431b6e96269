#include "cli/client.h"

#include "capture/heap/growth.h"
#include "cli/amount.h"
#include "cli/heap_text.h"
#include "common/clock.h"
#include "common/log.h"

#define PATIENCE (25 * MINUTE) /* longer than the daemon's own */

struct style {
    bool is_json;
    uint64_t rows;
};

static int print(const json_t *answer, struct style style, void (*print_text)(const json_t *, size_t))
{
    if (style.is_json) {
        AUTO_FREE char *text = json_render(answer, false);
        fputs(text, stdout);
        const json_t *note;
        size_t i;
        json_array_foreach(json_object_get(answer, "notes"), i, note)
            log_warning("incomplete: %s", json_string_value(note) ?: "");
    } else {
        print_text(answer, style.rows);
    }
    return finish_output();
}

/* NULL after it has said why. */
static json_t *load_graph(const char *path)
{
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    if (!file) {
        log_error("cannot open %s: %m", path);
        return NULL;
    }
    json_auto_t *graph = json_loadf(file, 0, NULL);
    if (heap_is_graph(graph))
        return json_incref(graph);
    log_error("%s is not what `clrwatch heap PID --format json` writes", path);
    return NULL;
}

static int compare_files(char *const *paths, struct style style)
{
    json_auto_t *before = load_graph(paths[0]);
    json_auto_t *after = before ? load_graph(paths[1]) : NULL;
    if (!after)
        return EXIT_FAILURE;
    json_auto_t *growth = heap_growth_json(before, after);
    return print(growth, style, heap_print_growth);
}

/* NULL after it has said why. */
static json_t *ask(struct api_client *client, const char *method, const char *pid, const char *what)
{
    struct error error;
    AUTO_FREE char *path = must_format("/api/v1/heap/%s/%s", pid, what);
    AUTO_FREE char *body = client_request(client, method, path, PATIENCE, &error);
    json_t *answer = body ? json_loads(body, 0, NULL) : NULL;
    if (!answer)
        log_error("%s", body ? "the answer is not clrwatch's" : error.text);
    return answer;
}

/* The caller frees it. */
static char *estimate_text(const json_t *estimate)
{
    return must_format(
        "A heap graph forces a full collection. With a heap of up to %s, expect a pause of up to %s, and "
        "up to %s more memory in the process.%s",
        bytes_text(json_number_value(json_object_get(estimate, "heap_bytes"))).text,
        seconds_text(json_number_value(json_object_get(estimate, "pause_seconds"))).text,
        bytes_text(json_number_value(json_object_get(estimate, "buffer_bytes"))).text,
        json_is_true(json_object_get(estimate, "may_be_incomplete"))
            ? " It has no room for more, so the graph is incomplete if its objects are small."
            : "");
}

static void print_estimate(const json_t *estimate, size_t rows)
{
    (void)rows;
    AUTO_FREE char *text = estimate_text(estimate), *refusal = text_printable(json_text_at(estimate, "refusal"));
    puts(text);
    if (*refusal)
        printf("It would be refused: %s.\n", refusal);
}

static int take_graph(struct api_client *client, const char *pid, const json_t *estimate, struct style style)
{
    if (*json_text_at(estimate, "refusal")) {
        log_error("cannot take the heap graph: %s", json_text_at(estimate, "refusal"));
        return EXIT_FAILURE;
    }
    AUTO_FREE char *warning = estimate_text(estimate);
    log_info("%s", warning);
    json_auto_t *graph = ask(client, "POST", pid, "graph");
    if (!graph)
        return EXIT_FAILURE;
    const json_t *pause = json_object_get(graph, "pause_seconds");
    if (style.is_json && json_is_number(pause))
        log_info("The process was paused for %s.", seconds_text(json_number_value(pause)).text);
    return print(graph, style, heap_print_graph);
}

static int ask_daemon(const struct invocation *invocation, struct style style)
{
    const char *pid = invocation->operands[0];
    struct error error;
    AUTO_CLIENT struct api_client *client = client_new(invocation, &error);
    if (!client) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    if (invocation_option(invocation, "growth")) {
        json_auto_t *growth = ask(client, "GET", pid, "growth");
        return growth ? print(growth, style, heap_print_growth) : EXIT_FAILURE;
    }
    json_auto_t *estimate = ask(client, "GET", pid, "estimate");
    if (!estimate)
        return EXIT_FAILURE;
    return invocation_option(invocation, "estimate") ? print(estimate, style, print_estimate)
                                                     : take_graph(client, pid, estimate, style);
}

static int heap(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    const char *format = invocation_option(invocation, "format") ?: "text";
    const char *rows = invocation_option(invocation, "top") ?: "10";
    struct style style = { .is_json = text_equal(format, "json") };
    if (!style.is_json && !text_equal(format, "text"))
        return usage_error(command, "--format \"%s\": expected text or json", format);
    if (!text_to_number(rows, &style.rows) || !style.rows)
        return usage_error(command, "--top \"%s\": expected a number from 1", rows);

    bool has_files = invocation->operands[1];
    if (has_files + !!invocation_option(invocation, "estimate") + !!invocation_option(invocation, "growth") > 1)
        return usage_error(command, "give only one of --estimate, --growth and two files");
    if (has_files)
        return compare_files(invocation->operands, style);
    if (!text_to_number(invocation->operands[0], &(uint64_t){ 0 }))
        return usage_error(command, "\"%s\": expected a pid, or two files to compare", invocation->operands[0]);
    return ask_daemon(invocation, style);
}

const struct command command_heap = {
    .name = "heap",
    .operands = "PID | BEFORE.json AFTER.json",
    .summary = "Show what fills a process's managed heap and what holds it, or what grew.",
    .min_operands = 1,
    .max_operands = 2,
    .options = { { "format", "text|json", "Default: text." },
                 { "top", "COUNT", "How many types the text shows. Default: 10." },
                 { "estimate", NULL,
                   "Only say what it would cost. Taking a graph pauses the process, and needs the token." },
                 { "growth", NULL, "Take none, and compare the latest two that the daemon has taken." },
                 CLIENT_OPTIONS },
    .run = heap,
};
