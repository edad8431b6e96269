/* Keeps our live session in being, on a thread of its own: uses the LTTng daemons that run, or starts them. */
#pragma once

#include "config/settings.h"

enum provenance { PROVENANCE_NONE, PROVENANCE_FOUND, PROVENANCE_OURS };

struct keeper_status {
    char session_name[256];
    enum profile profile;
    enum provenance session_daemon, relay, session;
    bool sees_all_users;  /* otherwise only this user's processes; known once there is a session daemon */
    struct error problem; /* empty if there is none */
};

struct keeper;

struct keeper *keeper_start(const struct settings *settings, const char *session_name);

/* From any thread; never waits for LTTng. */
struct keeper_status keeper_status(struct keeper *keeper);

/* Removes what we started and nothing else. Returns within 8 s, whatever LTTng does. */
void keeper_stop(struct keeper *keeper);
