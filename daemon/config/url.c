#include "config/url.h"

#include "common/endpoint.h"

#include <string.h>

bool url_is_valid(const char *text)
{
    CURLU *url = must(curl_url());
    bool is_good = (strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0) &&
                   curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    curl_url_cleanup(url);
    return is_good;
}

bool url_is_base(const char *text)
{
    return url_is_valid(text) && !strpbrk(text, "?#");
}

static CURLU *parts_of(const char *url)
{
    CURLU *parts = must(curl_url());
    curl_url_set(parts, CURLUPART_URL, url, 0);
    return parts;
}

/* Frees the parts. */
static char *take_part(CURLU *parts, CURLUPart part)
{
    char *found = NULL;
    curl_url_get(parts, part, &found, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    char *copy = must_strdup(found ?: "");
    curl_free(found);
    curl_url_cleanup(parts);
    return copy;
}

char *url_part(const char *url, CURLUPart part)
{
    return take_part(parts_of(url), part);
}

char *url_with(const char *url, CURLUPart part, const char *value)
{
    CURLU *parts = parts_of(url);
    curl_url_set(parts, part, *value ? value : NULL, 0);
    return take_part(parts, CURLUPART_URL);
}

char *url_host_and_port(const char *url)
{
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    AUTO_FREE char *port = url_part(url, CURLUPART_PORT);
    return must_format("%s:%s", host, port);
}

bool url_is_loopback(const char *url)
{
    struct endpoint endpoint;
    AUTO_FREE char *text = url_host_and_port(url);
    return endpoint_parse(text, 0, &endpoint) && endpoint_is_loopback(&endpoint);
}
