#include "unit.h"

#include "lttng/recording/mapped_packet.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define FILE_SIZE MIB
#define OFFSET 1001
#define SIZE (256 * KIB)

static const struct recording folder = { .spool_fd = -1 };
static struct recording_file file = { .path = "clr_0", .size = FILE_SIZE };
static uint8_t content[FILE_SIZE];

static int make_file(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (size_t i = 0; i < FILE_SIZE; i++)
        content[i] = (uint8_t)random_next(&seed);
    file.fd = memfd_create(file.path, MFD_CLOEXEC);
    return write(file.fd, content, FILE_SIZE) != FILE_SIZE;
}

static int remove_file(void **state)
{
    (void)state;
    return close(file.fd);
}

static void need_mapping(void)
{
    /* Before Linux 5.14, every packet is copied. qemu accepts any advice, and ignores it. */
    if (madvise(NULL, 0, MADV_POPULATE_READ) < 0 || madvise(NULL, 0, -1) == 0)
        skip();
}

/* In a child that has blocked the signal, as a parent may have. Returns its wait status. */
static int read_after_cut(bool reads_packet, char said[static 256])
{
    int ends[2], status;
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (!child) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, NULL);
        dup2(ends[1], STDERR_FILENO);
        const struct ctf_packet *packet = mapped_packet_new(&folder, &file, OFFSET, SIZE);
        const volatile uint8_t *other = mmap(NULL, FILE_SIZE, PROT_READ, MAP_PRIVATE, file.fd, 0);
        prctl(PR_SET_DUMPABLE, 0);
        if (packet && ftruncate(file.fd, 0) == 0)
            (void)*(reads_packet ? packet->data + SIZE / 2 : other);
        _exit(0);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    ssize_t size = read(ends[0], said, 255);
    said[MAX(size, 0)] = '\0';
    close(ends[0]);
    return status;
}

TEST(a_cut_under_a_packet_ends_the_program_with_the_reason)
{
    need_mapping();
    char said[256];
    int status = read_after_cut(true, said);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
    assert_contains(said, "clr_0 was cut short while it was being read");
}

TEST(another_fault_is_not_blamed_on_the_recording)
{
    need_mapping();
    char said[256];
    int status = read_after_cut(false, said);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);
    assert_string_equal(said, "");
}

TEST(a_packet_has_the_bytes_of_its_place)
{
    need_mapping();
    struct recording archive = { .spool_fd = file.fd };
    struct recording_file entry = { .path = "entry", .size = FILE_SIZE / 2, .spool_at = 77, .fd = -1 };
    struct ctf_packet *plain = mapped_packet_new(&folder, &file, OFFSET, SIZE);
    struct ctf_packet *spooled = mapped_packet_new(&archive, &entry, OFFSET, SIZE);
    assert_true(plain && spooled);
    assert_memory_equal(plain->data, content + OFFSET, SIZE + CTF_SLACK);
    assert_memory_equal(spooled->data, content + entry.spool_at + OFFSET, SIZE + CTF_SLACK);
    ctf_packet_free(plain);
    ctf_packet_free(spooled);
}

TEST(the_last_packet_and_one_that_is_cut_already_are_left_to_be_copied)
{
    need_mapping();
    assert_null(mapped_packet_new(&folder, &file, FILE_SIZE - SIZE, SIZE));
    assert_int_equal(ftruncate(file.fd, SIZE / 2), 0);
    assert_null(mapped_packet_new(&folder, &file, OFFSET, SIZE));
}

#define WITH_FILE(test) cmocka_unit_test_setup_teardown(test, make_file, remove_file)

int main(void)
{
    /* The handler is installed once, and cmocka replaces it around each test. So those that fork come first. */
    const struct CMUnitTest tests[] = {
        WITH_FILE(a_cut_under_a_packet_ends_the_program_with_the_reason),
        WITH_FILE(another_fault_is_not_blamed_on_the_recording),
        WITH_FILE(a_packet_has_the_bytes_of_its_place),
        WITH_FILE(the_last_packet_and_one_that_is_cut_already_are_left_to_be_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
