/* One process that is fed made-up events and judged, so that a day of event time takes a moment. */
#pragma once

#include "alerts/alert_list.h"
#include "alerts/rules/judge.h"
#include "stats/process.h"

struct simulation {
    struct journal_budget budget;
    struct process_context context;
    struct judge *judge;
    struct alert_list *list;
    struct process *process;
    uint64_t start_ns, now_ns, serial, module_id;
};

/* What the process does in each second. Fractions add up. */
struct behaviour {
    double kept_lambdas, collected_lambdas, first_compilations, instantiations, assemblies, exceptions;
    uint64_t jit_ns;   /* of each compilation */
    uint64_t pause_ns; /* of one full collection */
    bool is_unobserved;
};

/* Of the application "Shop", with the text of a configuration file. */
struct simulation *simulation_new(const char *configuration);
void simulation_free_at(struct simulation **simulation);
#define AUTO_SIMULATION CLEANUP(simulation_free_at)

/* Ends the process, and starts another of the same application. */
void simulation_restart(struct simulation *simulation);

/* Another process of the service, which ran between those times of the simulation, has ended in this way. */
void simulate_exit(struct simulation *simulation, const char *service, uint64_t from_ns, uint64_t to_ns,
                   struct exit exit);

/* Later methods are compiled in this module, which has just been loaded. */
void simulate_module(struct simulation *simulation, const char *path, uint32_t flags);

void simulation_configure(struct simulation *simulation, const char *configuration);
void simulate(struct simulation *simulation, uint64_t duration_ns, struct behaviour behaviour);

/* The name is ASCII. Returns the method's address. */
uint64_t simulate_method(struct simulation *simulation, const char *name, uint32_t flags, uint64_t jit_ns);
void simulate_event(struct simulation *simulation, struct clr_event event);

/* The rule's current alert, or else its latest; NULL if it has had none. */
const struct alert *simulated_alert(struct simulation *simulation, const char *rule);
const char *simulated_state(struct simulation *simulation, const char *rule); /* "" for no alert */

/* ASCII as the runtime would send it. Valid until the fourth call after this one. */
struct raw_text utf16_of(const char *text);
