#include "alerts/notice.h"

struct notice *notice_of_alert(struct alert *taken)
{
    struct notice *notice = must_zalloc(sizeof *notice);
    *notice = (struct notice){ .kind = NOTICE_RAISED, .subject = taken->subject, .alert = taken };
    return notice;
}

void notice_free(struct notice *notice)
{
    shared_unref(notice->alert);
    free(notice);
}
