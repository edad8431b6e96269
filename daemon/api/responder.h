/* Serves the API over HTTP: turns each request into a query, and its reply into an answer. It is the only part of the
 * API that knows of status codes. http/responder.h says which thread calls what. */
#pragma once

#include "api/api.h"
#include "http/responder.h"

/* The api is borrowed, and need not be filled in until the first request. */
struct responder api_responder(const struct api *api);
