#include "simulation.h"

#include "unit.h"

#include <inttypes.h>
#include <sys/mman.h>

#define THREAD 1
#define MODULE 0x1000
#define METHOD_BYTES 64

struct raw_text utf16_of(const char *text)
{
    static uint16_t slots[4][256];
    static size_t next;
    uint16_t *units = slots[next++ % COUNT_OF(slots)];
    size_t length = strlen(text);
    assert_true(length <= COUNT_OF(slots[0]));
    for (size_t i = 0; i < length; i++)
        units[i] = (uint8_t)text[i];
    return (struct raw_text){ (const uint8_t *)units, (uint32_t)(2 * length), true };
}

static const struct policy *policy_of(const char *configuration)
{
    AUTO_CLOSE int file = memfd_create("configuration", 0);
    AUTO_FREE char *path = must_format("/proc/self/fd/%d", file);
    CLEANUP(ini_clear) struct ini ini = { 0 };
    struct error error;
    dprintf(file, "%s", configuration);
    const struct policy *policy = ini_read(&ini, path, &error) ? policy_new(&ini, &error) : NULL;
    if (!policy)
        fail_msg("%s", error.text);
    return policy;
}

static void start_process(struct simulation *s)
{
    struct identity identity = {
        .name = "Shop", .first_seen_ns = s->now_ns, .started_ns = s->now_ns, .seen_from_start = true
    };
    FORMAT(identity.id, "%" PRIu64, ++s->serial);
    s->process = process_new(&identity, &s->context);
    s->process->coverage = (struct coverage){ .enabled = ~(clr_kind_set)0,
                                              .keywords = profile_keywords(PROFILE_DETAILED),
                                              .keywords_are_known = true };
    s->process->journals.startup_until_ns = s->now_ns + STARTUP_SPAN;
    s->module_id = MODULE;
}

static void take_notices(struct simulation *s)
{
    judge_expire_service_alerts(s->judge, s->now_ns);
    for (struct notice *notice; (notice = judge_take_notice(s->judge));)
        alert_list_take(s->list, notice);
}

void simulation_restart(struct simulation *s)
{
    process_end(s->process, s->now_ns);
    process_free(s->process);
    take_notices(s);
    start_process(s);
}

void simulate_exit(struct simulation *s, const char *service, uint64_t from_ns, uint64_t to_ns, struct exit exit)
{
    struct identity identity = { .name = "Shop", .started_ns = s->start_ns + from_ns, .exit = exit };
    FORMAT(identity.id, "%" PRIu64, ++s->serial);
    FORMAT(identity.given_service, "%s", service);
    struct process *process = process_new(&identity, &s->context);
    process_set_exit(process, s->start_ns + to_ns);
    process_settle_exit(process, s->start_ns + to_ns);
    process_free(process);
    take_notices(s);
}

struct simulation *simulation_new(const char *configuration)
{
    AUTO_UNREF const struct policy *policy = policy_of(configuration);
    struct simulation *s = must_zalloc(sizeof *s);
    s->judge = judge_new(policy, NULL, NULL);
    s->budget.limit = s->budget.ceiling = 4 * MIB;
    s->budget.pool_count = 1;
    s->context = (struct process_context){ .pool.budget = &s->budget, .observer = judge_observer(s->judge) };
    s->start_ns = s->now_ns = HOUR;
    s->list = alert_list_new();
    start_process(s);
    return s;
}

void simulation_free_at(struct simulation **simulation)
{
    struct simulation *s = *simulation;
    process_free(s->process);
    judge_free(s->judge);
    alert_list_free(s->list);
    free(s);
}

void simulation_configure(struct simulation *s, const char *configuration)
{
    AUTO_UNREF const struct policy *policy = policy_of(configuration);
    judge_set_policy(s->judge, policy);
}

void simulate_event(struct simulation *s, struct clr_event event)
{
    event.tid = event.tid ?: THREAD;
    event.time_ns = event.time_ns ?: s->now_ns;
    process_apply(s->process, &event);
}

uint64_t simulate_method(struct simulation *s, const char *name, uint32_t flags, uint64_t jit_ns)
{
    uint64_t id = ++s->serial, address = id * METHOD_BYTES;
    struct raw_text none = raw_text_of("");
    simulate_event(s, (struct clr_event){ .kind = CLR_JIT_START,
                                          .time_ns = s->now_ns - jit_ns,
                                          .jit_start = { id, 0, { none, raw_text_of(name), none } } });
    simulate_event(
        s, (struct clr_event){ .kind = CLR_METHOD_LOAD,
                               .method = { .id = id,
                                           .module_id = s->module_id,
                                           .address = address,
                                           .size = METHOD_BYTES,
                                           .flags = flags | METHOD_JITTED,
                                           .is_recompiled = false,
                                           .name = { utf16_of("Space"), utf16_of(name), utf16_of("void ()") } } });
    return address;
}

void simulate_module(struct simulation *s, const char *path, uint32_t flags)
{
    s->module_id = MODULE + ++s->serial;
    struct clr_event load = { .kind = CLR_MODULE_LOAD };
    load.module.id = load.module.assembly_id = s->module_id;
    load.module.flags = flags;
    load.module.path = utf16_of(path);
    simulate_event(s, load);
}

static uint64_t compile_lambda(struct simulation *s, uint64_t jit_ns)
{
    char name[40];
    FORMAT(name, "lambda_method%" PRIu64, s->serial);
    return simulate_method(s, name, METHOD_DYNAMIC, jit_ns);
}

static void collect(struct simulation *s, uint64_t pause_ns)
{
    uint32_t number = (uint32_t)++s->serial;
    simulate_event(s, (struct clr_event){
                          .kind = CLR_SUSPEND_BEGIN, .time_ns = s->now_ns - pause_ns, .suspend = { SUSPEND_FOR_GC } });
    simulate_event(s, (struct clr_event){ .kind = CLR_GC_START, .gc = { number, 2, 0, GC_BLOCKING } });
    simulate_event(s, (struct clr_event){ .kind = CLR_GC_END, .gc = { number, 2, 0, GC_BLOCKING } });
    simulate_event(s, (struct clr_event){ .kind = CLR_RESTART_END });
}

static uint64_t times_in(uint64_t second, double rate)
{
    return (uint64_t)((double)(second + 1) * rate) - (uint64_t)((double)second * rate);
}

static void behave(struct simulation *s, const struct behaviour *b, uint64_t second)
{
    for (uint64_t i = times_in(second, b->kept_lambdas); i; i--)
        compile_lambda(s, b->jit_ns);
    for (uint64_t i = times_in(second, b->collected_lambdas); i; i--) {
        struct clr_method method = { .address = compile_lambda(s, b->jit_ns), .flags = METHOD_DYNAMIC };
        simulate_event(s, (struct clr_event){ .kind = CLR_METHOD_UNLOAD, .method = method });
    }
    for (uint64_t i = times_in(second, b->first_compilations); i; i--)
        simulate_method(s, "Ordinary", 0, b->jit_ns);
    for (uint64_t i = times_in(second, b->instantiations); i; i--)
        simulate_method(s, "Generic", METHOD_GENERIC, b->jit_ns);
    for (uint64_t i = times_in(second, b->assemblies); i; i--)
        simulate_event(s, (struct clr_event){ .kind = CLR_ASSEMBLY_LOAD,
                                              .assembly = { ++s->serial, ASSEMBLY_DYNAMIC, raw_text_of("Proxy") } });
    for (uint64_t i = times_in(second, b->exceptions); i; i--)
        simulate_event(
            s, (struct clr_event){ .kind = CLR_CATCH, .caught.method = raw_text_of("void [Shop] Cart::Pay()") });
    if (b->pause_ns)
        collect(s, b->pause_ns);
}

void simulate(struct simulation *s, uint64_t duration_ns, struct behaviour behaviour)
{
    for (uint64_t second = 0; second < duration_ns / SECOND; second++) {
        behave(s, &behaviour, second);
        if (behaviour.is_unobserved)
            process_note_gap(s->process, s->now_ns, s->now_ns + SECOND);
        process_advance(s->process, s->now_ns += SECOND);
        take_notices(s);
    }
}

const struct alert *simulated_alert(struct simulation *s, const char *rule)
{
    CLEANUP(alerts_clear) struct alerts all = alert_list_by_urgency(s->list);
    for (size_t i = 0; i < all.count; i++)
        if (text_equal(all.items[i]->subject.rule, rule))
            return all.items[i];
    return NULL;
}

const char *simulated_state(struct simulation *s, const char *rule)
{
    const struct alert *alert = simulated_alert(s, rule);
    return alert ? alert_state_names[alert->state] : "";
}
