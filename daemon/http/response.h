/* Puts an answer on the wire: its headers, and a 304 or gzip where the client can use that. Only the main thread calls
 * it. */
#pragma once

#include "http/prepared_answer.h"

static inline const char *request_header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

bool request_takes_gzip(struct MHD_Connection *connection);

/* `shared_origin` is the request's Origin if its pages may read the answer, and else NULL.
 * The caller keeps the answer until the request has ended. */
enum MHD_Result response_queue(struct MHD_Connection *connection, struct resource resource,
                               struct prepared_answer *prepared, const char *shared_origin);
