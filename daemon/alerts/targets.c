#include "alerts/targets.h"

#include "common/secret.h"
#include "common/text.h"
#include "config/url.h"
#include "config/value.h"

#define ALERTS_PATH "/api/v2/alerts"

const char *const target_kind_names[] = { "alertmanager", "webhook" };

static void add_header(struct address *address, const char *header)
{
    address->headers = must(curl_slist_append(address->headers, header));
}

static bool load_headers(struct address *address, const struct target_settings *settings, struct error *error)
{
    AUTO_FREE char *lines = must_strdup(settings->headers);
    char *rest;
    for (const char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        add_header(address, line);
    if (!strcasestr(settings->headers, "Content-Type:"))
        add_header(address, "Content-Type: application/json");
    add_header(address, "Expect:"); /* or a large body waits a second for a go-ahead */

    if (*settings->header_file) {
        AUTO_FREE char *header = secret_read(settings->header_file, error);
        if (!header || !value_is_header(header))
            return header && fail(error, "%s must hold a header, as NAME: VALUE", settings->header_file);
        add_header(address, header);
    }
    if (*settings->token_file) {
        AUTO_FREE char *token = secret_read(settings->token_file, error);
        if (!token)
            return false;
        AUTO_FREE char *header = must_format("Authorization: Bearer %s", token);
        add_header(address, header);
    }
    return true;
}

/* Takes over the URL. */
static bool add_target(struct targets *targets, enum target_kind kind, const char *name, char *url,
                       const struct target_settings *settings, struct error *error)
{
    struct target target = { .kind = kind, .resend_ns = settings->resend_ns };
    target.address =
        (struct address){ url, NULL, *settings->ca_file ? must_strdup(settings->ca_file) : NULL, settings->timeout_ns };
    FORMAT(target.name, "%s", name);
    FORMAT(target.severities, "%s", settings->severities);
    APPEND(targets->items, targets->count, target);
    if (*settings->ca_file && access(settings->ca_file, R_OK) < 0)
        return fail(error, "cannot read %s: %m", settings->ca_file);
    return load_headers(&targets->items[targets->count - 1].address, settings, error);
}

/* A member is named by its host and port, since the rest of its URL may hold a password. */
static bool add_member(struct targets *targets, char *url, const struct target_settings *settings, struct error *error)
{
    char *host = NULL, *port = NULL;
    CURLU *parts = must(curl_url());
    curl_url_set(parts, CURLUPART_URL, url, 0);
    curl_url_get(parts, CURLUPART_HOST, &host, 0);
    curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
    AUTO_FREE char *name = must_format("%s:%s", host, port);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parts);

    for (size_t i = 0; i < targets->count; i++)
        if (text_equal(targets->items[i].name, name))
            return fail(error, "[alertmanager] lists %s twice", name);
    while (text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    return add_target(targets, TARGET_ALERTMANAGER, name,
                      must_format("%s%s", url, text_ends_with(url, ALERTS_PATH) ? "" : ALERTS_PATH), settings, error);
}

static bool add_webhook(struct targets *targets, const struct target_settings *settings, struct error *error)
{
    AUTO_FREE char *url = *settings->url_file ? secret_read(settings->url_file, error) : must_strdup(settings->urls);
    if (!url || !url_is_valid(url))
        return url && fail(error, "%s must hold a URL that starts with http:// or https://", settings->url_file);
    return add_target(targets, TARGET_WEBHOOK, settings->name, must_strdup(url), settings, error);
}

bool targets_load(struct targets *targets, const struct settings *settings, struct error *error)
{
    AUTO_FREE char *members = must_strdup(settings->alertmanager.urls);
    char *rest;
    for (char *url = strtok_r(members, "\n", &rest); url; url = strtok_r(NULL, "\n", &rest))
        if (!add_member(targets, url, &settings->alertmanager, error))
            return false;
    for (size_t i = 0; i < settings->webhook_count; i++)
        if (!add_webhook(targets, &settings->webhooks[i], error))
            return false;
    return true;
}

void targets_clear(struct targets *targets)
{
    for (size_t i = 0; i < targets->count; i++)
        address_clear(&targets->items[i].address);
    free(targets->items);
    *targets = (struct targets){ 0 };
}

bool target_takes(const struct target *target, const char *severity)
{
    AUTO_FREE char *list = must_format("\n%s\n", target->severities);
    AUTO_FREE char *word = must_format("\n%s\n", severity);
    return !*target->severities || strcasestr(list, word);
}
