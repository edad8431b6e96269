#include "cli/output.h"

#include "common/log.h"

int finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    log_error("cannot write the output: %m");
    return EXIT_FAILURE;
}
