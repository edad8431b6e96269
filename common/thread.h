#pragma once

#include <pthread.h>

/* Starts a named thread that receives no signals. Ends the program if it cannot. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);
