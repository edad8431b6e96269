#include "common/inbox.h"

#include "common/base.h"

#include <utlist.h>

struct inbox_node {
    const void *item;
    struct inbox_node *prev, *next;
};

bool inbox_put(struct inbox *inbox, const void *item, size_t limit)
{
    struct inbox_node *node = must_zalloc(sizeof *node);
    node->item = item;
    pthread_mutex_lock(&inbox->lock);
    bool has_room = inbox->count < limit;
    if (has_room) {
        DL_APPEND(inbox->nodes, node);
        inbox->count++;
    }
    pthread_mutex_unlock(&inbox->lock);
    if (!has_room)
        free(node);
    return has_room;
}

void *inbox_take(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    AUTO_FREE struct inbox_node *node = inbox->nodes;
    if (node) {
        DL_DELETE(inbox->nodes, node);
        inbox->count--;
    }
    pthread_mutex_unlock(&inbox->lock);
    return node ? (void *)node->item : NULL;
}
