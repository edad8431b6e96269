#pragma once

#include "api/query.h"

json_t *ingest_json(const struct ingest_status *status, const struct roster *roster);

/* Why we are not attached and caught up, or an empty text. */
struct error api_unreadiness(const struct api *api, const struct ingest_status *status);
