#include "common/thread.h"

#include "common/log.h"

#include <signal.h>
#include <string.h>

static int create(pthread_t *ret, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int r = pthread_create(ret, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return r;
}

bool thread_start_detached(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if (create(&thread, run, argument) != 0)
        return false;
    pthread_detach(thread);
    return true;
}

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int r = create(&thread, run, argument);
    if (r != 0) {
        log_error("cannot start the %s thread: %s", name, strerror(r));
        exit(EXIT_FAILURE);
    }
    pthread_setname_np(thread, name);
    return thread;
}
