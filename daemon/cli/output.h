/* The last step of a command that prints. For the main thread. */
#pragma once

/* EXIT_SUCCESS if standard output took everything. */
int finish_output(void);
