#include "lttng/supervisor/control_call.h"

#include <lttng/lttng.h>

/* Some calls give their error positive and some negative. */
bool control_failed(struct control_error *error, const char *step, int code)
{
    error->lacks_consumer = abs(code) == LTTNG_ERR_NO_USTCONSUMERD;
    return fail(&error->error, "cannot %s: %s", step, lttng_strerror(-abs(code)));
}

bool control_done(int result, int already_code, const char *step, struct control_error *error)
{
    return result >= 0 || result == -already_code || control_failed(error, step, result);
}

struct lttng_handle *control_handle(const char *session)
{
    struct lttng_domain domain = { .type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID };
    return must(lttng_create_handle(session, &domain));
}

void control_destroy_handle_at(struct lttng_handle **handle)
{
    lttng_destroy_handle(*handle);
}

int control_list_channels(const char *session, struct lttng_channel **ret, size_t *ret_domain_count)
{
    /* Domains come first, since asking for the channels of user space would give the session that domain. */
    AUTO_FREE struct lttng_domain *domains = NULL;
    int domain_count = lttng_list_domains(session, &domains);
    *ret_domain_count = (size_t)MAX(domain_count, 0);
    for (int i = 0; i < domain_count; i++) {
        if (domains[i].type != LTTNG_DOMAIN_UST)
            continue;
        AUTO_HANDLE struct lttng_handle *handle = control_handle(session);
        int count = lttng_list_channels(handle, ret);
        return count == -LTTNG_ERR_UST_CHAN_NOT_FOUND ? 0 : count;
    }
    return MIN(domain_count, 0);
}
