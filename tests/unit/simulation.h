/* One process, the judge and the book of alerts, in simulated time. */
#pragma once

#include "alerts/book.h"
#include "alerts/judge.h"
#include "unit.h"

struct simulation {
    struct journal_budget budget;
    struct process_context context;
    struct judge judge;
    struct alert_book book;
    struct process *process;
    uint64_t started_ns, now_ns, last_id;
};

/* What happens in each second. Rates may have fractions. */
struct load {
    double dynamic, unloaded, ordinary, assemblies, exceptions;
    const char *name; /* of the dynamic methods; a number is added. By default, lambda_method */
    uint64_t compile_ns, pause_ns;
    bool collects, loses_events;
};

/* The process is named Shop, and has just started. `configuration` is the text of a file. */
struct simulation *simulation_new(const char *configuration);
void simulation_free_at(struct simulation **simulation);
#define SIMULATION(name, configuration)                                                                                \
    CLEANUP(simulation_free_at) struct simulation *name = simulation_new(configuration)

void simulation_reload(struct simulation *simulation, const char *configuration);
void simulate(struct simulation *simulation, uint64_t span_ns, struct load load);
void simulate_method(struct simulation *simulation, const char *name, uint32_t flags, uint64_t compile_ns);
void simulate_exit(struct simulation *simulation);

/* The rule's current alert, or else its latest; NULL if it has had none. */
const json_t *simulated_alert(const struct simulation *simulation, const char *rule);
const char *simulated_state(const struct simulation *simulation, const char *rule); /* "" if it has had none */
const char *simulated_reason(const struct simulation *simulation, size_t rule_index);

/* Valid until the next call. */
struct raw_text as_utf16(const char *ascii);
