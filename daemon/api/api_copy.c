#include "api/api_copy.h"

const struct api *api_copy_from(struct api_copy *copy, const struct api *api)
{
    copy->api = *api;
    copy->settings = *api->settings;
    copy->api.settings = &copy->settings;
    copy->links = *api->links;
    copy->api.links = &copy->links;
    copy->self_watch = *api->self_watch;
    copy->api.self_watch = &copy->self_watch;
    copy->counters = *api->counters;
    copy->api.counters = &copy->counters;
    if (api->checkpoints) {
        copy->checkpoints = *api->checkpoints;
        copy->api.checkpoints = &copy->checkpoints;
    }
    copy->api.alerts = NULL;
    copy->api.notifiers = NULL;
    copy->api.capturer = NULL;
    copy->api.watchlist = NULL;
    return &copy->api;
}
