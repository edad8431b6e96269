#include "web/web.h"

const struct route *const web_routes[] = { &route_manual, NULL };
