#include "http/access.h"

#include "common/secret.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <microhttpd.h>

#define BEARER "Bearer "

/* Writes it as the Origin header would, which leaves out a default port and the slash. */
static bool add_origin(struct access *access, const char *text, struct error *error)
{
    CURLU *url = must(curl_url());
    char *normal = NULL;
    curl_url_set(url, CURLUPART_URL, text, 0);
    curl_url_get(url, CURLUPART_URL, &normal, CURLU_NO_DEFAULT_PORT);
    const char *authority = normal ? strstr(normal, "://") + strlen("://") : "";
    const char *rest = authority + strcspn(authority, "/@*");
    bool is_origin = text_equal(rest, "/");
    if (is_origin)
        APPEND(access->origins, access->origin_count, must_format("%.*s", (int)(rest - normal), normal));
    curl_free(normal);
    curl_url_cleanup(url);
    return is_origin || fail(error, "cors_origins: %s is not an origin; give only SCHEME://HOST[:PORT]", text);
}

bool access_init(struct access *access, const struct settings *settings, bool is_loopback, struct error *error)
{
    *access = (struct access){
        .checks_host_name = is_loopback && !*settings->token_file && !settings->allow_unauthenticated,
        .listen = settings->listen,
    };
    AUTO_FREE char *origins = must_strdup(settings->cors_origins);
    for (char *rest = origins, *line; (line = strsep(&rest, "\n"));)
        if (*line && !add_origin(access, line, error))
            return false;
    if (*settings->token_file)
        return (access->token = secret_read(settings->token_file, error));
    return is_loopback || settings->allow_unauthenticated ||
           fail(error, "other hosts can reach %s: set --token-file FILE, or --allow-unauthenticated",
                endpoint_format(&settings->listen).text);
}

void access_clear(struct access *access)
{
    for (size_t i = 0; i < access->origin_count; i++)
        free(access->origins[i]);
    free(access->origins);
    free(access->token);
}

/* Rebinding needs a name whose DNS the attacker controls. An address, localhost and our own name are not that. */
static bool cannot_be_rebound(const struct access *access, const char *host)
{
    struct endpoint named;
    struct in6_addr address;
    return endpoint_parse(host, 80, &named) &&
           (strcasecmp(named.host, access->listen.host) == 0 || strcasecmp(named.host, "localhost") == 0 ||
            inet_pton(AF_INET, named.host, &address) == 1 || inet_pton(AF_INET6, named.host, &address) == 1);
}

static bool carries_token(const struct access *access, const char *authorization)
{
    if (!access->token || !authorization || strncasecmp(authorization, BEARER, strlen(BEARER)) != 0)
        return false;
    const char *offered = authorization + strlen(BEARER);
    return secret_equal(access->token, offered + strspn(offered, " "));
}

/* Only a browser sends these headers, and a page cannot choose them. */
static bool is_from_other_origin(const struct credentials *credentials)
{
    if (credentials->fetch_site)
        return !text_equal(credentials->fetch_site, "same-origin");
    const char *authority = credentials->origin ? strstr(credentials->origin, "://") : NULL;
    return credentials->origin &&
           (!authority || !credentials->host || strcasecmp(authority + 3, credentials->host) != 0);
}

bool access_allows(const struct access *access, struct request *request, const struct credentials *credentials)
{
    struct resource resource = request->resource;
    request->has_token = carries_token(access, credentials->authorization);
    if (access->checks_host_name && credentials->host && !cannot_be_rebound(access, credentials->host))
        request_refuse(request, MHD_HTTP_FORBIDDEN,
                       "without a token, the Host header must be localhost or an address; behind a proxy, set "
                       "--token-file or --allow-unauthenticated");
    else if (resource.is_post && is_from_other_origin(credentials))
        request_refuse(request, MHD_HTTP_FORBIDDEN, "a page of another origin may not use this route");
    else if (access->token && !request->has_token && !resource.is_public)
        request_refuse(request, MHD_HTTP_UNAUTHORIZED, "%s",
                       credentials->authorization ? "the bearer token is wrong"
                                                  : "send the header \"Authorization: Bearer TOKEN\"");
    return !request->answer.status;
}

bool access_shares_with(const struct access *access, const char *origin)
{
    for (size_t i = 0; origin && i < access->origin_count; i++)
        if (strcasecmp(access->origins[i], origin) == 0)
            return true;
    return false;
}
