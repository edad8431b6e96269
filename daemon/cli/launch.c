/* `run` and `env`. front.c takes their usual forms before they get here. */
#include "cli/command.h"
#include "cli/variables.h"

static int run(struct invocation *invocation)
{
    return variables_execute(invocation->settings.profile, invocation->operands);
}

static int env(struct invocation *invocation)
{
    return variables_print(invocation->settings.profile);
}

const struct command command_run = {
    .name = "run",
    .operands = "-- COMMAND...",
    .summary = "Execute a .NET program with tracing switched on.",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .setting_flags = " profile ",
    .stops_at_operand = true,
    .run = run,
};

const struct command command_env = {
    .name = "env",
    .operands = "",
    .summary = "Print the variables that `run` sets, for EnvironmentFile= or a container.",
    .setting_flags = " profile ",
    .run = env,
};
