/* The closer is a small child process that closes the EventPipe sessions that the daemon leaves unread.
 *
 * A .NET process cannot exit while its stream is open and unread, and an idle one keeps a session whose reader has
 * died. A frozen or dead daemon can mend neither, so the closer holds a duplicate of each stream. It stops a session
 * that has been neglected for four seconds, and all of them when the daemon has gone. It has one thread. */
#pragma once

/* The whole life of that process, whose standard input is the connection of closer_link.h. Returns its exit status. */
int closer_main(void);
