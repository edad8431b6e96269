/* What the server counts. Its owner lends it the struct, and only the main thread writes to it. */
#pragma once

#include <stdint.h>

/* name, help */
#define HTTP_COUNTERS(X)                                                                                               \
    X(http_requests, "HTTP requests answered.")                                                                        \
    X(http_renders, "Answers rendered for routes that are cached: at most one for each URL and snapshot.")             \
    X(http_malformed, "HTTP requests refused because they were malformed, too large or had a body.")                   \
    X(http_refused, "HTTP requests refused for their token, Host or Origin.")                                          \
    X(http_connections_evicted, "HTTP connections closed to make room for others.")                                    \
    X(detail_requests_refused, "Requests refused because too many were waiting for their answers.")                    \
    X(http_requests_abandoned, "Requests that were not rendered because the client had gone.")

struct http_counters {
#define X(name, help) uint64_t name;
    HTTP_COUNTERS(X)
#undef X
};
