/* Who may ask. */
#pragma once

#include "http/request.h"

struct access {
    char *token;           /* owned; NULL if none is needed */
    bool checks_host_name; /* with no token, this is all that keeps a web page out, by DNS rebinding */
};

/* Refuses an address that others can reach unless there is a token or an explicit opt-out. */
bool access_init(struct access *access, const struct settings *settings, int listen_fd, struct error *error);
void access_clear(struct access *access);

/* Either header may be NULL. False after it has answered the request. */
bool access_allows(const struct access *access, struct request *request, const char *host, const char *authorization);
