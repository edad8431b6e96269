/* The keeper is a small child process that holds a duplicate of each EventPipe stream.
 *
 * A .NET process cannot exit while its stream is open and unread, and an idle one keeps a session whose reader has
 * died. A frozen or dead daemon can mend neither, so the keeper does: it stops a session that has been neglected for
 * four seconds, and all of them when the daemon has gone. It owns its duplicates, and has one thread. */
#pragma once

/* The whole life of that process, whose standard input is the connection of keeper_link.h. Returns its exit status. */
int keeper_main(void);
