#include "simulation.h"

#include <inttypes.h>
#include <sys/mman.h>

#define BOOTED_FOR (1000 * SECOND + 3 * SECOND) /* not at the edge of a bucket */
#define APPLICATION_MODULE 7

struct raw_text as_utf16(const char *ascii)
{
    static uint16_t units[512];
    uint32_t length = 0;
    for (; ascii[length]; length++)
        units[length] = (uint8_t)ascii[length];
    return (struct raw_text){ (const uint8_t *)units, 2 * length, true };
}

static const struct policy *policy_of(const char *configuration)
{
    struct error error;
    CLEANUP(ini_clear) struct ini ini = { 0 };
    AUTO_CLOSE int file = memfd_create("configuration", 0);
    AUTO_FREE char *path = must_format("/proc/self/fd/%d", file);
    dprintf(file, "%s", configuration);
    const struct policy *policy = ini_read(&ini, path, &error) ? policy_new(&ini, &error) : NULL;
    if (!policy)
        fail_msg("%s", error.text);
    return policy;
}

static void apply(struct simulation *s, struct clr_event event)
{
    event.time_ns += s->now_ns;
    process_apply(s->process, &event);
}

struct simulation *simulation_new(const char *configuration)
{
    AUTO_UNREF const struct policy *policy = policy_of(configuration);
    struct simulation *s = must_zalloc(sizeof *s);
    s->budget.limit = 64 * MIB;
    s->budget.pool_count = 1;
    s->context = (struct process_context){ .pool.budget = &s->budget, .observer = &s->judge.observer };
    s->started_ns = s->now_ns = BOOTED_FOR;
    judge_init(&s->judge, policy);
    alert_book_init(&s->book);
    s->process = process_new(
        &(struct identity){ .id = "1", .host = "web1", .name = "Shop", .pid = 42, .first_seen_ns = s->now_ns },
        &s->context);
    s->process->coverage.enabled = ~(clr_kind_set)0;
    apply(s, (struct clr_event){ CLR_BRIDGE_START, .bridge = { raw_text_of("1"), raw_text_of("") } });
    return s;
}

void simulation_free_at(struct simulation **simulation)
{
    struct simulation *s = *simulation;
    process_free(s->process);
    judge_destroy(&s->judge);
    alert_book_destroy(&s->book);
    free(s);
}

void simulation_reload(struct simulation *s, const char *configuration)
{
    AUTO_UNREF const struct policy *policy = policy_of(configuration);
    judge_set_policy(&s->judge, policy);
}

static void compile(struct simulation *s, const char *name, uint32_t flags, uint64_t module_id, uint64_t compile_ns)
{
    struct raw_text none = raw_text_of("");
    uint64_t id = ++s->last_id;
    apply(s, (struct clr_event){ CLR_JIT_START, .jit_start = { id, 0, { none, none, none } } });
    apply(s,
          (struct clr_event){
              CLR_METHOD_LOAD, .time_ns = compile_ns,
              .method = { id, module_id, 64 * id, 64, flags | METHOD_JITTED, false, { none, as_utf16(name), none } } });
}

void simulate_method(struct simulation *s, const char *name, uint32_t flags, uint64_t compile_ns)
{
    compile(s, name, flags, APPLICATION_MODULE, compile_ns);
}

static void generate_assembly(struct simulation *s)
{
    uint64_t id = 1000 + ++s->last_id;
    struct raw_text name = as_utf16("Microsoft.GeneratedCode");
    apply(s, (struct clr_event){ CLR_ASSEMBLY_LOAD, .assembly = { id, ASSEMBLY_DYNAMIC, name } });
    apply(s, (struct clr_event){ CLR_MODULE_LOAD, .module = { id, id, MODULE_DYNAMIC, name } });
    compile(s, "Write1_Invoice", 0, id, 0);
}

static uint64_t due(double rate, uint64_t second)
{
    return (uint64_t)(rate * (double)(second + 1)) - (uint64_t)(rate * (double)second);
}

static void simulate_second(struct simulation *s, const struct load *load, uint64_t second)
{
    for (uint64_t left = due(load->dynamic, second); left; left--) {
        char name[64];
        FORMAT(name, "%s%" PRIu64, load->name ?: "lambda_method", s->last_id);
        simulate_method(s, name, METHOD_DYNAMIC, load->compile_ns);
    }
    for (uint64_t left = due(load->ordinary, second); left; left--)
        simulate_method(s, "Handle", 0, load->compile_ns);
    for (uint64_t left = due(load->assemblies, second); left; left--)
        generate_assembly(s);
    for (uint64_t left = due(load->exceptions, second); left; left--)
        apply(s,
              (struct clr_event){ CLR_EXCEPTION, .exception = { raw_text_of("TimeoutException"), raw_text_of("") } });
    process_count(s->process, s->now_ns, FIGURE_DYNAMIC_UNLOADED, due(load->unloaded, second));
    process_count(s->process, s->now_ns, FIGURE_PAUSE_TIME, load->pause_ns);
    process_count(s->process, s->now_ns, FIGURE_PAUSE_MAX, load->pause_ns);
    process_count(s->process, s->now_ns, FIGURE_GEN2, load->collects);
    process_count(s->process, s->now_ns, FIGURE_EVENTS_DISCARDED, load->loses_events);
}

static void take_notices(struct simulation *s)
{
    for (json_t *notice; (notice = inbox_take(&s->judge.notices));)
        alert_book_take(&s->book, notice);
}

void simulate(struct simulation *s, uint64_t span_ns, struct load load)
{
    for (uint64_t second = 0; second < span_ns / SECOND; second++) {
        simulate_second(s, &load, second);
        process_advance(s->process, s->now_ns += SECOND);
        take_notices(s);
    }
}

void simulate_exit(struct simulation *s)
{
    process_end(s->process, s->now_ns);
    take_notices(s);
}

const json_t *simulated_alert(const struct simulation *s, const char *rule)
{
    json_auto_t *alerts = alert_book_list(&s->book);
    for (size_t i = 0; i < json_array_size(alerts); i++)
        if (text_equal(alert_text(json_array_get(alerts, i), "rule"), rule))
            return json_array_get(alerts, i);
    return NULL;
}

const char *simulated_state(const struct simulation *s, const char *rule)
{
    return alert_text(simulated_alert(s, rule), "state");
}

const char *simulated_reason(const struct simulation *s, size_t rule_index)
{
    return reason_code(((const struct verdicts *)s->process->verdicts)->of[rule_index].reading.reason);
}
