#include "common/thread.h"

#include "common/log.h"

#include <signal.h>
#include <string.h>

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int r = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (r != 0) {
        log_error("cannot start the %s thread: %s", name, strerror(r));
        exit(EXIT_FAILURE);
    }
    pthread_setname_np(thread, name);
    return thread;
}
