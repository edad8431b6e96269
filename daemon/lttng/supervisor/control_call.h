/* What the modules that call liblttng-ctl have in common: its handles and its errors. That library has one global
 * socket and no timeouts, so only one thread of the program may use it, and any call can block for good. */
#pragma once

#include "common/base.h"

#define CONTROL_CHANNEL "clrwatch"

struct control_error {
    struct error error;
    bool lacks_consumer; /* only a new session daemon gets a new one */
};

/* Fills in the error from one of the library's codes, and returns false. */
bool control_failed(struct control_error *error, const char *step, int code);

/* Whether a call has succeeded, or has failed with the code which says that there was nothing to do. */
bool control_done(int result, int already_code, const char *step, struct control_error *error);

struct lttng_handle;
struct lttng_channel;

/* For the session's user-space domain. */
struct lttng_handle *control_handle(const char *session);
void control_destroy_handle_at(struct lttng_handle **handle);
#define AUTO_HANDLE CLEANUP(control_destroy_handle_at)

/* Returns how many user-space channels the session has, or a negative code. The caller frees them. */
int control_list_channels(const char *session, struct lttng_channel **ret, size_t *ret_domain_count);
