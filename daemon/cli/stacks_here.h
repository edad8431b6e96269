/* Captures call stacks in the command's own process and with its user's rights, where no daemon can. It blocks, on the
 * main thread, and an interrupt ends the capture early. */
#pragma once

#include "capture/capture.h"
#include "cli/command.h"
#include "common/json.h"

/* The same answer as the daemon's, or NULL. A duration of 0 is the configured one. */
json_t *stacks_here(const struct invocation *invocation, uint32_t pid, struct capture_order order, struct error *error);
