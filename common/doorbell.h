/* Lets one thread sleep until another has work for it. Ringing costs a system call only if the sleeper is asleep.
 *
 *    sleeper:  doorbell_arm();  if (no work) doorbell_wait();        ringer:  make work;  doorbell_ring();
 *
 * Arming comes before the last look for work, so that a ring between the look and the wait is not lost. One thread
 * sleeps on a doorbell and any may ring it. Its owner keeps it until all of them have stopped.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define WAIT_FOREVER UINT64_MAX

struct doorbell {
    atomic_bool armed;
    int fd;
};

void doorbell_init(struct doorbell *bell);
void doorbell_destroy(struct doorbell *bell);
void doorbell_arm(struct doorbell *bell);
void doorbell_wait(struct doorbell *bell, uint64_t timeout_ns); /* may return early */
void doorbell_ring(struct doorbell *bell);
