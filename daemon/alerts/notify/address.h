/* Where a post goes and with which secrets, and what may be said or passed on of them. Each copy has one owner, who
 * clears it. Only the main thread uses addresses. */
#pragma once

#include "common/base.h"

#include <curl/curl.h>

#define ALERTMANAGER_PATH "/api/v2/alerts"

struct address {
    char *url;                  /* owned; may be a secret */
    struct curl_slist *headers; /* owned; the operator's, which may hold secrets */
    char *ca_file;              /* owned; NULL for the system's */
    uint64_t timeout_ns;
};

struct address address_copy(const struct address *address);
void address_clear(struct address *address);

/* Moves it to where a redirect points. At another origin it loses its headers and its password, and `*lost_secrets` is
 * set if it had any. False if the redirect is not safe to follow. */
bool address_redirect(struct address *address, const char *location, bool *lost_secrets, struct error *error);

/* Overwrites with stars each word of the text that could be one of its secrets. */
void address_mask_secrets(const struct address *address, char *text);
