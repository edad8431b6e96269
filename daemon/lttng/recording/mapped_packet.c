#include "lttng/recording/mapped_packet.h"

#include "common/text.h"

#include <signal.h>
#include <sys/mman.h>
#include <utlist.h>

#define LEAST_MAPPED_BYTES (64 * KIB) /* fewer are copied faster than they are mapped */

struct mapping {
    struct ctf_packet packet;
    uint8_t *start;
    size_t size;
    char *fault_message; /* made beforehand, since a signal handler may not allocate */
    struct mapping *prev, *next;
};

static struct mapping *mappings;

/* The fault comes from our own reading of a packet, which never happens while the list changes. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    const struct mapping *mapping;
    DL_FOREACH(mappings, mapping)
        if ((uintptr_t)info->si_addr - (uintptr_t)mapping->start < mapping->size) {
            (void)!write(STDERR_FILENO, mapping->fault_message, strlen(mapping->fault_message));
            _exit(EXIT_FAILURE);
        }
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_bus_errors(void)
{
    static bool is_catching;
    if (is_catching)
        return;
    is_catching = true;
    sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO }, NULL);
    sigset_t bus_error;
    sigemptyset(&bus_error);
    sigaddset(&bus_error, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &bus_error, NULL); /* the mask is inherited from whoever started us */
}

static void unmap(struct ctf_packet *packet)
{
    struct mapping *mapping = (struct mapping *)packet;
    DL_DELETE(mappings, mapping);
    munmap(mapping->start, mapping->size);
    free(mapping->fault_message);
    free(mapping);
}

struct ctf_packet *mapped_packet_new(const struct recording *recording, const struct recording_file *file,
                                     uint64_t offset, size_t size)
{
    /* A cut within a packet's last page gives zeros and no fault. Only the read of a later packet would reveal it. */
    size_t page = (size_t)getpagesize();
    if (size < LEAST_MAPPED_BYTES || offset + size + 2 * page > file->size)
        return NULL;

    uint64_t at = file->spool_at + offset;
    size_t lead = at % page, mapped_size = lead + size + CTF_SLACK;
    uint8_t *start = mmap(NULL, mapped_size, PROT_READ, MAP_PRIVATE,
                          recording->spool_fd < 0 ? file->fd : recording->spool_fd, (off_t)(at - lead));
    if (start == MAP_FAILED)
        return NULL;
    /* This fails where a read would, and before Linux 5.14. The copy then keeps what there is. */
    if (madvise(start, mapped_size, MADV_POPULATE_READ) < 0) {
        munmap(start, mapped_size);
        return NULL;
    }
    catch_bus_errors();
    AUTO_FREE char *path = text_printable(file->path);
    struct mapping *mapping = must_zalloc(sizeof *mapping);
    *mapping = (struct mapping){ .packet = { .data = start + lead, .size = size, .release = unmap },
                                 .start = start,
                                 .size = mapped_size };
    mapping->fault_message =
        must_format("clrwatch: error: %s was cut short while it was being read; read a copy of the recording\n", path);
    DL_APPEND(mappings, mapping);
    return &mapping->packet;
}
