/* libmicrohttpd on the main thread's libev loop. */
#pragma once

#include "http/request.h"

#include <ev.h>

struct server;

/* Binds at once, so that a busy port is found before anything else starts. The api is borrowed, and need not be filled
 * in until the loop runs. A port of 0 in the settings is replaced by the one chosen. */
struct server *server_start(struct ev_loop *loop, struct settings *settings, const struct api *api,
                            struct error *error);
void server_stop(struct server *server);
