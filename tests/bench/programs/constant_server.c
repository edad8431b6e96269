/* The most that libmicrohttpd can do on one thread: it answers every request with the same prepared response.
 * Usage: constant_server PORT FILE */
#include <arpa/inet.h>
#include <err.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-non-const-parameter): the library sets the signature */
static enum MHD_Result answer(void *response, struct MHD_Connection *connection, const char *url, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **state)
{
    (void)url, (void)method, (void)version, (void)upload, (void)upload_size;
    if (*state)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    *state = response; /* answering the first call would turn keep-alive off */
    return MHD_YES;
}
/* NOLINTEND(readability-non-const-parameter) */

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: constant_server PORT FILE");
    char *body = NULL;
    size_t capacity = 0;
    FILE *file = fopen(argv[2], "re");
    ssize_t size = file ? getdelim(&body, &capacity, '\0', file) : -1;
    if (size < 0)
        err(1, "cannot read %s", argv[2]);
    fclose(file);

    struct MHD_Response *response = MHD_create_response_from_buffer((size_t)size, body, MHD_RESPMEM_MUST_FREE);
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    if (!MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, answer, response, MHD_OPTION_SOCK_ADDR,
                          &address, MHD_OPTION_END))
        errx(1, "cannot listen on port %s", argv[1]);
    puts("ready");
    fflush(stdout);
    pause();
    return 0;
}
