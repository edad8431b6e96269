#include "cli/stacks_here.h"

#include "app/configuration.h"
#include "capture/process_stacks.h"
#include "common/clock.h"

#include <signal.h>
#include <sys/signalfd.h>

/* The session has to be stopped before the command ends, or an idle process would keep it. */
static int catch_interrupts(sigset_t *ret_before)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGTSTP); /* while its stream is not read, the process cannot exit */
    sigprocmask(SIG_BLOCK, &signals, ret_before);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

json_t *stacks_here(const struct invocation *invocation, uint32_t pid, struct capture_order order, struct error *error)
{
    AUTO_CONFIGURATION struct configuration *system =
        configuration_load(&invocation->flags, configuration_or_default(NULL), error);
    const struct settings *settings = system ? &system->settings : &invocation->settings;
    order.duration_ns = order.duration_ns ?: settings->capture_ns;
    order.max_bytes = settings->capture_bytes;
    struct identity identity = { .host_pid = pid, .clock_offset_ns = clock_ns(CLOCK_REALTIME) - monotonic_ns() };

    sigset_t before;
    AUTO_CLOSE int interrupts = catch_interrupts(&before);
    CLEANUP(process_stacks_clear) struct process_stacks stacks = { 0 };
    struct error problem;
    bool is_good = process_stacks_capture(&stacks, &identity, order, interrupts, &problem);
    while (read(interrupts, &(struct signalfd_siginfo){ 0 }, sizeof(struct signalfd_siginfo)) > 0)
        continue; /* they have done their work, and what was captured is still shown */
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (is_good)
        return process_stacks_json(&stacks, &identity, NULL, settings->framework_modules, -1);
    fail(error, "cannot capture stacks: %s", problem.text);
    return NULL;
}
