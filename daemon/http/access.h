/* Decides who may ask: by the token, by the Host header, and by the origin of the page that asks. The server owns one
 * struct access and replaces it on a reload. Only the main thread uses it. */
#pragma once

#include "config/settings.h"
#include "http/request.h"

struct access {
    char *token;           /* owned; NULL if none is needed */
    bool checks_host_name; /* with no token, this is all that keeps a web page out, by DNS rebinding */
    struct endpoint listen;
    char **origins; /* owned; as browsers write them */
    size_t origin_count;
};

/* Any of them may be NULL. */
struct credentials {
    const char *host, *authorization, *origin, *fetch_site;
};

/* Refuses an address that others can reach unless there is a token or an explicit opt-out. Clear it after a
 * failure too. */
bool access_init(struct access *access, const struct settings *settings, bool is_loopback, struct error *error);
void access_clear(struct access *access);

/* False after it has answered the request. */
bool access_allows(const struct access *access, struct request *request, const struct credentials *credentials);

/* Whether the pages of that origin may read our answers. */
bool access_shares_with(const struct access *access, const char *origin);
