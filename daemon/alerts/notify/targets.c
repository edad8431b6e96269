#include "alerts/notify/targets.h"

#include "common/secret.h"
#include "common/text.h"
#include "config/url.h"
#include "config/value.h"

#include <gnutls/x509.h>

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

    if (*settings->header_file) {
        AUTO_FREE char *header = secret_read(settings->header_file, error);
        if (!header || !value_is_header(header))
            return header && fail(error, "%s must hold a header, as NAME: VALUE", settings->header_file);
        add_header(address, header);
    }
    if (*settings->token_file) {
        for (const struct curl_slist *other = address->headers; other; other = other->next)
            if (strncasecmp(other->data, "Authorization:", strlen("Authorization:")) == 0)
                return fail(error, "the token in %s and a header both set Authorization; keep one of them",
                            settings->token_file);
        AUTO_FREE char *token = secret_read(settings->token_file, error);
        if (!token)
            return false;
        AUTO_FREE char *header = must_format("Authorization: Bearer %s", token);
        add_header(address, header);
    }
    return true;
}

static bool check_ca_file(const char *path, struct error *error)
{
    if (access(path, R_OK) < 0)
        return fail(error, "cannot read %s: %m", path);
    gnutls_x509_trust_list_t list;
    if (gnutls_x509_trust_list_init(&list, 0) < 0)
        return fail(error, "out of memory");
    int count = gnutls_x509_trust_list_add_trust_file(list, path, NULL, GNUTLS_X509_FMT_PEM, 0, 0);
    gnutls_x509_trust_list_deinit(list, true);
    return count > 0 || fail(error, "%s holds no PEM certificate", path);
}

/* Takes over the URL. */
static bool add_target(struct targets *targets, enum target_kind kind, const char *name, char *url,
                       const struct target_settings *settings, struct error *error)
{
    struct target target = { .kind = kind, .resend_ns = settings->resend_ns, .is_text_only = settings->is_text_only };
    target.address =
        (struct address){ url, NULL, *settings->ca_file ? must_strdup(settings->ca_file) : NULL, settings->timeout_ns };
    FORMAT(target.name, "%s", name);
    FORMAT(target.severities, "%s", settings->severities);
    APPEND(targets->items, targets->count, target);
    if (*settings->ca_file && !check_ca_file(settings->ca_file, error))
        return false;
    return load_headers(&targets->items[targets->count - 1].address, settings, error);
}

/* The API's path goes after a prefix and before a query. The fragment of a URL from a browser is dropped. */
static char *alerts_url(const char *url)
{
    const char *query = url + strcspn(url, "?#");
    AUTO_FREE char *prefix = must(strndup(url, (size_t)(query - url)));
    while (text_ends_with(prefix, "/"))
        prefix[strlen(prefix) - 1] = '\0';
    return must_format("%s%s%.*s", prefix, text_ends_with(prefix, ALERTMANAGER_PATH) ? "" : ALERTMANAGER_PATH,
                       (int)strcspn(query, "#"), query);
}

/* A member is named by its host and port, since the rest of its URL may hold a password. Further ones there get a
 * number. */
static bool add_member(struct targets *targets, const char *given, const struct target_settings *settings,
                       struct error *error)
{
    AUTO_FREE char *url = alerts_url(given);
    AUTO_FREE char *host = url_host_and_port(url);
    if (strstr(url, "/api/v1/alerts" ALERTMANAGER_PATH))
        return fail(error, "[alertmanager] %s: clrwatch speaks API v2; take /api/v1/alerts off the url", host);
    size_t number = 1;
    for (size_t i = 0; i < targets->count; i++) {
        if (text_equal(targets->items[i].address.url, url))
            return fail(error, "[alertmanager] lists the same URL of %s twice", host);
        AUTO_FREE char *other = url_host_and_port(targets->items[i].address.url);
        number += text_equal(other, host);
    }
    AUTO_FREE char *name = number > 1 ? must_format("%s#%zu", host, number) : must_strdup(host);
    return add_target(targets, TARGET_ALERTMANAGER, name, must_strdup(url), settings, error);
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
    for (const char *url = strtok_r(members, "\n", &rest); url; url = strtok_r(NULL, "\n", &rest))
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
