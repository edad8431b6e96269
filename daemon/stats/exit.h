/* How a process ended: the facts, and what they come to. This is a plain value inside the process's identity. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum exit_kind { EXIT_KIND_CLEAN, EXIT_KIND_UNCLEAN, EXIT_KIND_OUT_OF_MEMORY, EXIT_KIND_UNKNOWN, EXIT_KIND_COUNT };
extern const char *const exit_kind_names[EXIT_KIND_COUNT];

/* A zeroed struct says that nothing is known. */
struct exit {
    bool has_code;
    uint8_t code;
    uint8_t signal;        /* that ended it; 0 if none did, or if that is unknown */
    bool is_out_of_memory; /* the kernel killed it for memory */
    bool has_shut_down;    /* the runtime said that it was ending */
    bool has_vanished;     /* it did not, and we would have heard */
};

/* From a status as wait() gives it. */
void exit_set_status(struct exit *exit, int status);

bool exit_has_status(const struct exit *exit);
enum exit_kind exit_kind_of(const struct exit *exit);
bool exit_is_failure(const struct exit *exit);

struct exit_text {
    char text[64];
};

/* "SIGKILL", or the empty text if there is no signal. */
struct exit_text exit_signal_name(const struct exit *exit);

/* What follows the process's name in a sentence: "was killed by SIGKILL". */
struct exit_text exit_phrase(const struct exit *exit);
