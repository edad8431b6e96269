#include "alerts/links.h"

#include "common/base.h"
#include "common/text.h"

#include <ctype.h>

void links_set_base_url(struct links *links, const char *url)
{
    TEXT_DECODE(links->base_url, raw_text_of(url));
    while (text_ends_with(links->base_url, "/"))
        links->base_url[strlen(links->base_url) - 1] = '\0';
}

char *link_to_manual(const struct links *links, const char *page, const char *heading)
{
    AUTO_FREE char *anchor = must_strdup(heading);
    for (char *c = anchor; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return must_format("%s%sdocs/%s#%s", links->base_url, *links->base_url ? "/" : "", page, anchor);
}

char *link_to_process(const struct links *links, const char *process_id)
{
    if (!*links->base_url)
        return must_strdup("");
    return must_format("%s/#/%s%s", links->base_url, *process_id ? "process/" : "", process_id);
}

char *link_to_incident(const struct links *links, const char *incident_id)
{
    return *links->base_url ? must_format("%s/#/incident/%s", links->base_url, incident_id) : must_strdup("");
}
