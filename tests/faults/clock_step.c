/* Preloaded, it puts one process's wall clock an hour ahead while the file that CLOCK_STEP_FILE names exists. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp), saved = errno;
    const char *file = clock_id == CLOCK_REALTIME ? getenv("CLOCK_STEP_FILE") : NULL;
    if (result == 0 && file && access(file, F_OK) == 0)
        tp->tv_sec += 3600;
    errno = saved;
    return result;
}
