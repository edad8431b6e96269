/* Everything that an operator can set. One table gives each setting its key, flag, default, limits and help. */
#pragma once

#include "common/endpoint.h"
#include "config/profile.h"

#define MAX_RELAYS 64

struct relay_list {
    struct endpoint items[MAX_RELAYS];
    size_t count;
};

struct settings {
    struct endpoint listen;
    char token_file[1024];
    bool allow_unauthenticated;

    enum profile profile;
    char session[256]; /* empty unless set */
    uint64_t live_timer_ns;
    uint64_t buffer_bytes, trace_file_bytes, trace_file_count;
    bool starts_daemons, keeps_session;

    struct relay_list attach;
    char relay_folder[1024]; /* empty unless set */
    uint64_t control_port, data_port, live_port;

    uint64_t workers;
    uint64_t max_processes;
    uint64_t keep_exited_ns;
};

struct setting_type;

struct setting {
    const char *section, *key;
    const char *flag;
    const struct setting_type *type;
    size_t offset, size;
    const char *fallback; /* the default, as one would type it; NULL leaves the field zeroed */
    uint64_t min, max;
    const char *help;
};

extern const struct setting setting_table[]; /* ends with a null key */

void settings_init(struct settings *settings);

/* The error says what a good value looks like; the caller says where the bad one came from. */
bool setting_parse(const struct setting *setting, void *settings, const char *text, struct error *error);

/* What stands for the value in help: "DURATION". NULL for a switch, whose flag takes no value. */
const char *setting_placeholder(const struct setting *setting);
