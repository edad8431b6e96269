#include "http/access.h"

#include "common/secret.h"

#include <arpa/inet.h>
#include <microhttpd.h>

#define BEARER "Bearer "

bool access_init(struct access *access, const struct settings *settings, bool is_loopback, struct error *error)
{
    *access = (struct access){ .checks_host_name =
                                   is_loopback && !*settings->token_file && !settings->allow_unauthenticated };
    FORMAT(access->origins, "%s", settings->cors_origins);
    if (*settings->token_file)
        return (access->token = secret_read(settings->token_file, error));
    return is_loopback || settings->allow_unauthenticated ||
           fail(error, "other hosts can reach %s: set --token-file FILE, or --allow-unauthenticated",
                endpoint_format(&settings->listen).text);
}

void access_clear(struct access *access)
{
    free(access->token);
}

/* Rebinding needs a name whose DNS the attacker controls, which an address or localhost is not. */
static bool cannot_be_rebound(const char *host)
{
    struct endpoint named;
    struct in6_addr address;
    return endpoint_parse(host, 80, &named) &&
           (strcasecmp(named.host, "localhost") == 0 || inet_pton(AF_INET, named.host, &address) == 1 ||
            inet_pton(AF_INET6, named.host, &address) == 1);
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
    const struct route *route = request->route;
    const char *offered = credentials->authorization;
    request->has_token = access->token && offered && strncasecmp(offered, BEARER, strlen(BEARER)) == 0 &&
                         secret_equal(access->token, offered + strlen(BEARER));
    if (access->checks_host_name && credentials->host && !cannot_be_rebound(credentials->host))
        reply_problem(request, MHD_HTTP_FORBIDDEN,
                      "without a token, the Host header must be localhost or an address; behind a proxy, set "
                      "--token-file or --allow-unauthenticated");
    else if (route && route->is_post && is_from_other_origin(credentials))
        reply_problem(request, MHD_HTTP_FORBIDDEN, "a page of another origin may not use this route");
    else if (access->token && !request->has_token && !(route && route->is_public))
        reply_problem(request, MHD_HTTP_UNAUTHORIZED, "send the header \"Authorization: Bearer TOKEN\"");
    return !request->answer.status;
}

bool access_shares_with(const struct access *access, const char *origin)
{
    for (const char *line = access->origins; origin && *line; line += strspn(line, "\n")) {
        size_t length = strcspn(line, "\n"), bare = length - (line[length - 1] == '/');
        if (strlen(origin) == bare && strncasecmp(line, origin, bare) == 0)
            return true;
        line += length;
    }
    return false;
}
