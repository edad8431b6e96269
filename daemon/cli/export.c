#include "app/configuration.h"
#include "app/input.h"
#include "cli/command.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "lttng/export/export.h"
#include "lttng/supervisor/daemons.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define SUFFIX ".trace.zip"
#define SERVICE_RELAY_FOLDER "/var/lib/clrwatch-relay" /* as in systemd/clrwatch-relay.service */

/* Leaves the value alone if the option is absent. */
static bool take_time(const struct invocation *invocation, const char *name, uint64_t *unix_ns)
{
    const char *text = invocation_option(invocation, name);
    uint64_t ago_ns;
    if (!text || time_parse(text, unix_ns))
        return true;
    if (!duration_parse(text, &ago_ns)) {
        usage_error(invocation->command,
                    "--%s takes a time such as 2026-01-31T23:59:00Z, or 10m for ten minutes ago, not \"%s\"", name,
                    text);
        return false;
    }
    *unix_ns = minus_or_zero(clock_ns(CLOCK_REALTIME), ago_ns);
    return true;
}

/* The daemon is not asked, so that an export also works while it is down. The caller frees the name. */
static char *find_relay_folder(const struct settings *settings)
{
    if (*settings->relay_folder)
        return must_strdup(settings->relay_folder);
    AUTO_FREE char *private_folder = daemons_private_folder(settings);
    return must_strdup(access(private_folder, F_OK) == 0 ? private_folder : SERVICE_RELAY_FOLDER);
}

static bool write_file(const struct export_request *request, const char *path, struct export_summary *ret,
                       struct error *error)
{
    if (access(request->relay_folder, R_OK | X_OK) < 0)
        return fail(error, "cannot read the relay's folder %s: %m; %s", request->relay_folder,
                    errno == EACCES ? "run this with sudo" : "--relay-folder names another");
    /* It will hold the command lines and method names of every traced user. */
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return fail(error, "cannot create %s: %m", path);
    if (export_write(request, fd, ret, error) && (fsync(fd) == 0 || fail(error, "cannot write %s: %m", path)))
        return true;
    unlink(path);
    return false;
}

static int export_range(struct invocation *invocation)
{
    const char *path = invocation->operands[0];
    struct export_request request = { .to_unix_ns = UINT64_MAX };
    if (!text_ends_with(path, SUFFIX))
        return usage_error(invocation->command, "the file's name has to end in " SUFFIX ", by which PerfView knows it");
    if (!take_time(invocation, "from", &request.from_unix_ns) || !take_time(invocation, "to", &request.to_unix_ns))
        return EXIT_USAGE;
    if (request.from_unix_ns > request.to_unix_ns)
        return usage_error(invocation->command, "--from is later than --to");

    struct error error;
    AUTO_CONFIGURATION struct configuration *configuration = configuration_load(
        &invocation->flags, configuration_or_default(invocation_option(invocation, "config")), &error);
    if (!configuration) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    const struct settings *settings = &configuration->settings;
    AUTO_FREE char *folder = find_relay_folder(settings);
    request.relay_folder = folder;
    const char *usual_session = settings->attach.count ? "*" : OWN_SESSION;
    request.session = *settings->session ? settings->session : usual_session;

    struct export_summary summary = { 0 };
    if (!write_file(&request, path, &summary, &error)) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    AUTO_FREE char *name = text_printable(path);
    printf("Wrote %" PRIu64 " events, from %s to %s, to %s.\n", summary.events, time_format(summary.first_unix_ns).text,
           time_format(summary.last_unix_ns).text, name);
    return finish_output();
}

const struct command command_export = {
    .name = "export",
    .operands = "FILE" SUFFIX,
    .summary = "Save the events that the relay still holds, for `report` and PerfView.",
    .min_operands = 1,
    .max_operands = 1,
    .setting_flags = " relay-folder relay-live-port session ",
    .options = {
        { "from", "TIME", "Start here: RFC 3339, Unix time, or how long ago, such as 10m." },
        { "to", "TIME", "End here." },
        CONFIG_OPTION,
    },
    .run = export_range,
};
