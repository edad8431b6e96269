#include "config/settings.h"

#include "common/clock.h"
#include "config/value.h"

#include <assert.h>

#define FIELD(type, name) &type_##type, offsetof(struct settings, name), sizeof(((struct settings *)0)->name)

const struct setting setting_table[] = {
    { "http", "listen", "listen", FIELD(endpoint, listen), "127.0.0.1:9787", 0, 0, "Where to serve HTTP." },
    { "http", "token_file", "token-file", FIELD(path, token_file), NULL, 0, 0,
      "A file with the bearer token that requests must carry. Needed on any address but loopback." },
    { "http", "allow_unauthenticated", "allow-unauthenticated", FIELD(switch, allow_unauthenticated), "no", 0, 0,
      "Serve another address than loopback without a token." },

    { "session", "profile", "profile", FIELD(profile, profile), "standard", 0, 0,
      "Which events the session records: light, standard or detailed." },
    { "session", "name", "session", FIELD(text, session), NULL, 0, 0,
      "The session's name (clrwatch). When attaching, a shell pattern for the names to read (*)." },
    { "session", "live_timer", "live-timer", FIELD(duration, live_timer_ns), "1s", 10 * MILLISECOND, MINUTE,
      "How often LTTng hands over events." },
    { "session", "buffer_size", "buffer-size", FIELD(size, buffer_bytes), "4M", 32 * KIB, 512 * MIB,
      "Shared memory for each CPU and traced user, rounded up to a power of two." },
    { "session", "trace_file_size", "trace-file-size", FIELD(size, trace_file_bytes), "16M", 64 * KIB, 4096 * MIB,
      "Size of one file on the relay." },
    { "session", "trace_file_count", "trace-file-count", FIELD(count, trace_file_count), "4", 2, 1024,
      "Files that the relay keeps for each CPU and traced user." },
    { "session", "start_daemons", "start-daemons", FIELD(switch, starts_daemons), "yes", 0, 0,
      "Start lttng-sessiond and lttng-relayd if they do not run. With no, wait for them." },
    { "session", "keep", "keep-session", FIELD(switch, keeps_session), "no", 0, 0,
      "Leave the session and the LTTng daemons running at exit, so that the next start misses nothing." },

    { "relay", "attach", "attach", FIELD(relay_list, attach), NULL, 0, 0,
      "Only read the sessions that others made on this relay. May repeat." },
    { "relay", "control_port", "relay-control-port", FIELD(count, control_port), "5342", 1, UINT16_MAX,
      "Control port of the relay on 127.0.0.1." },
    { "relay", "data_port", "relay-data-port", FIELD(count, data_port), "5343", 1, UINT16_MAX, "Its data port." },
    { "relay", "live_port", "relay-live-port", FIELD(count, live_port), "5344", 1, UINT16_MAX, "Its live port." },
    { "relay", "folder", "relay-folder", FIELD(path, relay_folder), NULL, 0, 0,
      "Where that relay keeps its files, so that those of our ended sessions can be removed." },

    { "stats", "workers", "workers", FIELD(count, workers), "2", 1, 64, "Threads that keep the statistics." },
    { "stats", "max_processes", "max-processes", FIELD(count, max_processes), "10000", 1, 1000000,
      "Processes to keep. At the limit, exited ones make room; after that, new ones are counted and left out." },
    { "stats", "keep_exited", "keep-exited", FIELD(duration, keep_exited_ns), "10m", SECOND, 7 * (24 * HOUR),
      "How long an exited process stays visible." },
    { 0 },
};

bool setting_parse(const struct setting *setting, void *settings, const char *text, struct error *error)
{
    return setting->type->parse(setting, text, (char *)settings + setting->offset, error);
}

const char *setting_placeholder(const struct setting *setting)
{
    return setting->type->placeholder;
}

void settings_init(struct settings *settings)
{
    struct error error;
    *settings = (struct settings){ 0 };
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (setting->fallback && !setting_parse(setting, settings, setting->fallback, &error))
            assert(!"a default is invalid");
}
