#include "common/doorbell.h"

#include "common/clock.h"
#include "common/log.h"

#include <poll.h>
#include <sys/eventfd.h>

void doorbell_init(struct doorbell *bell)
{
    atomic_init(&bell->armed, false);
    bell->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell->fd < 0) {
        log_error("cannot create an eventfd: %m");
        exit(EXIT_FAILURE);
    }
}

void doorbell_destroy(struct doorbell *bell)
{
    close(bell->fd);
}

/* Both sides exchange, so they are ordered: either the ringer sees the bell armed, or the sleeper sees the work. */
void doorbell_arm(struct doorbell *bell)
{
    atomic_exchange_explicit(&bell->armed, true, memory_order_acq_rel);
}

void doorbell_ring(struct doorbell *bell)
{
    if (atomic_exchange_explicit(&bell->armed, false, memory_order_acq_rel))
        eventfd_write(bell->fd, 1);
}

void doorbell_wait(struct doorbell *bell, uint64_t timeout_ns)
{
    struct pollfd readable = { .fd = bell->fd, .events = POLLIN };
    struct timespec timeout = to_timespec(timeout_ns);
    eventfd_t rings;
    if (ppoll(&readable, 1, timeout_ns == WAIT_FOREVER ? NULL : &timeout, NULL) > 0)
        eventfd_read(bell->fd, &rings);
}
