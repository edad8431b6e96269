/* The standing EventPipe sessions as JSON. Only the main thread may call it. */
#pragma once

#include "common/json.h"
#include "watchlist/watchlist.h"

/* JSON's null if there is no list. */
json_t *watchlist_json(const struct watchlist *list);
