/* Links to this daemon's page and manual, for alerts and findings. The struct is a plain value, so another thread can
 * be given a copy. The caller frees each link. */
#pragma once

/* In a zeroed struct the daemon has no address. */
struct links {
    char base_url[1024];
};

void links_set_base_url(struct links *links, const char *url);

/* To a heading of the manual. Without an address, it names the manual's file. */
char *link_to_manual(const struct links *links, const char *page, const char *heading);

/* To a process's page, or to the overview if the id is empty. Without an address, it is empty. */
char *link_to_process(const struct links *links, const char *process_id);

/* To an incident's page. Without an address, it is empty. */
char *link_to_incident(const struct links *links, const char *incident_id);
