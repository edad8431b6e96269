/* The relay's folder. The relay deletes nothing, so each session leaves a HOST/NAME-DATE-TIME directory there. These
 * keep no state, and wait for the disk. Only the supervisor's thread calls them. */
#pragma once

#include <stdbool.h>

/* What follows NAME, as a shell pattern. */
#define RELAY_FILES_DATE_TIME "-[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]-[0-9][0-9][0-9][0-9][0-9][0-9]"

/* Removes this host's directories of that session name, if they are this user's and hold only that channel. Call only
 * while no such session exists. One call removes a bounded number. */
void relay_files_prune(const char *folder, const char *session_name, const char *channel);

void relay_files_remove_all(const char *folder);

/* False also if that cannot be told. */
bool relay_files_lack_room(const char *folder);
