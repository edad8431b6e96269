/* Starts threads with signals blocked, so that only the main thread is interrupted by them.
 *
 * Any thread may start another. The caller joins a thread that is not detached, and keeps its argument alive for as
 * long as it runs.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a named thread that receives no signals. Ends the program if it cannot. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* The same for one that nobody waits for. False if it cannot be started. */
bool thread_start_detached(void *(*run)(void *), void *argument);
