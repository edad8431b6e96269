/* URLs of HTTP, as libcurl reads them. The caller frees each text that is returned. Any thread may call these. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

bool url_is_valid(const char *text);

/* Valid, and with no query or fragment, so that a path can be added at its end. */
bool url_is_base(const char *text);

/* Still percent-encoded, and empty if the URL has no such part. The port defaults to the scheme's. */
char *url_part(const char *url, CURLUPart part);

/* The URL with another value for that part, or without the part if the value is empty. */
char *url_with(const char *url, CURLUPart part, const char *value);

/* HOST:PORT, which holds no secret. */
char *url_host_and_port(const char *url);

/* A request for such a URL must bypass any proxy, which would read its secrets and then ask the wrong host. */
bool url_is_loopback(const char *url);
