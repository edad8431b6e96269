/* What a session is told to record: its channels, its event rules and the processes that it follows. Anyone who may
 * control LTTng can switch these off, and the relay shows no sign of it, so they are compared with what they should be.
 * Only the thread that owns liblttng-ctl calls these, and only while the consumer answers. */
#pragma once

#include "config/profile.h"
#include "lttng/supervisor/control_call.h"

/* The texts are empty if all is well. */
struct rule_findings {
    char switched_off[384]; /* what records nothing now, as "the channel x" */
    char remedy[768];       /* the command that switches it on */
    char mismatch[384];     /* for our own session: a rule that is not the profile's, or one that it lacks */
};

/* For our own session, which should have exactly the profile's rules, for all processes. */
bool event_rules_compare(const char *session, enum profile profile, struct rule_findings *ret,
                         struct control_error *error);

/* For somebody else's, which may record what it likes, but for an event of ours that it has had and now leaves out. */
bool event_rules_inspect(const char *session, struct rule_findings *ret, struct control_error *error);

/* Switches off each rule of our own session that is not the profile's. */
bool event_rules_switch_off_others(const char *session, enum profile profile, struct control_error *error);

/* Gives our own session the profile's rules, switches on all that they need, and switches off any other rule. */
bool event_rules_apply(const char *session, enum profile profile, struct control_error *error);
