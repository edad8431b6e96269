#include "common/inbox.h"

#include "common/base.h"

#include <utlist.h>

struct letter {
    const void *item;
    struct letter *prev, *next;
};

bool inbox_put(struct inbox *inbox, const void *item, size_t limit)
{
    struct letter *letter = must_zalloc(sizeof *letter);
    letter->item = item;
    pthread_mutex_lock(&inbox->lock);
    bool has_room = inbox->count < limit;
    if (has_room) {
        DL_APPEND(inbox->letters, letter);
        inbox->count++;
    }
    pthread_mutex_unlock(&inbox->lock);
    if (!has_room)
        free(letter);
    return has_room;
}

void *inbox_take(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    AUTO_FREE struct letter *letter = inbox->letters;
    if (letter) {
        DL_DELETE(inbox->letters, letter);
        inbox->count--;
    }
    pthread_mutex_unlock(&inbox->lock);
    return letter ? (void *)letter->item : NULL;
}
