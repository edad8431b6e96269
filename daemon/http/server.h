/* The HTTP server: libmicrohttpd on the main thread's libev loop, with a thread of its own for rendering. It serves
 * whatever its responder answers (responder.h). The caller owns it, and calls all of these on the main thread. */
#pragma once

#include "config/settings.h"
#include "http/counters.h"
#include "http/responder.h"

#include <ev.h>

struct server;

/* Binds at once, so that a busy port is found before anything else starts. The counters are borrowed. The responder is
 * not called until the loop runs. */
struct server *server_start(struct ev_loop *loop, const struct settings *settings, struct responder responder,
                            struct http_counters *counters, struct error *error);

/* The responder must still be able to finish a job, and may owe no call of resume(). */
void server_stop(struct server *server);

/* After server_stop(). */
void server_free(struct server *server);

/* Where it can be reached: "http://HOST:PORT", with the port that was chosen if the setting was 0. */
const char *server_url(const struct server *server);

/* Reads the token and the certificate again. On failure nothing has changed. */
bool server_reload(struct server *server, const struct settings *settings, struct error *error);

/* What can be checked without binding. */
bool server_check(const struct settings *settings, struct error *error);
