#include "http/access.h"

#include "common/secret.h"
#include "http/routes.h"

#include <arpa/inet.h>
#include <microhttpd.h>

#define BEARER "Bearer "

bool access_init(struct access *access, const struct settings *settings, int listen_fd, struct error *error)
{
    bool is_loopback = socket_is_loopback(listen_fd);
    *access = (struct access){ .checks_host_name =
                                   is_loopback && !*settings->token_file && !settings->allow_unauthenticated };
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

bool access_allows(const struct access *access, struct request *request, const char *host, const char *authorization)
{
    if (access->checks_host_name && host && !cannot_be_rebound(host)) {
        reply_problem(request, MHD_HTTP_FORBIDDEN,
                      "without a token, the Host header must be localhost or an address; behind a proxy, set "
                      "--token-file or --allow-unauthenticated");
        return false;
    }
    if (!access->token || request->route == &route_health ||
        (authorization && strncasecmp(authorization, BEARER, strlen(BEARER)) == 0 &&
         secret_equal(access->token, authorization + strlen(BEARER))))
        return true;
    reply_problem(request, MHD_HTTP_UNAUTHORIZED, "send the header \"Authorization: Bearer TOKEN\"");
    return false;
}
