#include "cli/selection.h"

#include "common/log.h"

void log_candidate(const struct identity *identity)
{
    log_info("  id %s, pid %u, %s%s%s", identity->id, identity->host_pid ?: identity->pid, identity_service(identity),
             *identity->version ? "@" : "", identity->version);
}
