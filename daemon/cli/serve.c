#include "app/daemon.h"
#include "cli/command.h"

static int serve(struct invocation *invocation)
{
    struct daemon_options options = { .flags = &invocation->flags,
                                      .config_path = invocation_option(invocation, "config"),
                                      .recording = invocation_option(invocation, "replay") };
    if (options.recording && invocation->settings.attach.count)
        return usage_error(invocation->command, "--replay and --attach exclude each other");
    return daemon_run(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_serve = {
    .name = "serve",
    .operands = "",
    .summary = "Watch .NET processes and serve their statistics over HTTP.",
    .setting_flags = "*",
    .options = { CONFIG_OPTION,
                 { "replay", "TRACE",
                   "Serve a recording: a folder with traces at any depth, a zip or tar of one, or a .nettrace." } },
    .run = serve,
};
