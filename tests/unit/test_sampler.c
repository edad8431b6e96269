/* What the sampler reads: threads and counters of this very process, cgroups of version 2, and heap limits. */
#include "capture/heap/heap_limit.h"
#include "common/clock.h"
#include "proc/proc_cgroup.h"
#include "proc/proc_counters.h"
#include "proc/proc_threads.h"
#include "sampler/meter.h"
#include "unit.h"

#include <errno.h>
#include <ftw.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define PAGES 2000

static void *touch_pages(void *gate)
{
    while (gate && sem_wait(gate) < 0)
        continue;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *block = mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)block, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        block[i * page] = 1;
    munmap((void *)block, PAGES * page);
    return NULL;
}

TEST(counters_cover_threads_that_were_there_and_that_come_and_go)
{
    const struct counter_event events[] = { { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
                                            { PERF_TYPE_SOFTWARE, 9999 } };
    sem_t gate;
    pthread_t earlier, later;
    sem_init(&gate, 0, 0);
    pthread_create(&earlier, NULL, touch_pages, &gate);
    struct proc_counters *counters = NULL;
    int crowded = proc_counters_open((uint32_t)getpid(), events, COUNT_OF(events), 3, &counters);
    int opened = proc_counters_open((uint32_t)getpid(), events, COUNT_OF(events), 100, &counters);
    sem_post(&gate);
    pthread_join(earlier, NULL);
    if (opened == -EACCES || opened == -EPERM || opened == -ENOENT)
        skip();
    assert_int_equal(crowded, -EMFILE);
    assert_int_equal(opened, 0);

    uint64_t first, second;
    assert_true(proc_counters_read(counters, 0, &first));
    pthread_create(&later, NULL, touch_pages, NULL);
    pthread_join(later, NULL);
    assert_true(proc_counters_read(counters, 0, &second));
    assert_true(first >= PAGES && second >= first + PAGES);
    assert_false(proc_counters_read(counters, 1, &first));
    proc_counters_free(counters);
}

TEST(a_counter_that_took_turns_is_scaled)
{
    struct counter_reading before = { 100, 1000, 1000 };
    assert_int_equal(counter_scaled_gain(&before, &(struct counter_reading){ 150, 2000, 1250 }), 200);
    assert_int_equal(counter_scaled_gain(&before, &(struct counter_reading){ 150, 2000, 2000 }), 50);
}

static void *sleep_often(void *sums)
{
    for (int i = 0; i < 100; i++)
        usleep(100);
    scheduler_sums_read(sums, (uint32_t)getpid());
    return NULL;
}

TEST(the_switches_of_a_thread_outlast_it)
{
    CLEANUP(scheduler_sums_clear) struct scheduler_sums sums = { 0 };
    if (!scheduler_sums_read(&sums, (uint32_t)getpid()))
        skip();
    uint64_t before = sums.switches;
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_often, &sums);
    pthread_join(thread, NULL);
    uint64_t with_thread = sums.switches;
    scheduler_sums_read(&sums, (uint32_t)getpid());
    assert_true(with_thread > before && sums.switches >= with_thread);
}

static bool count_sample(void *count, struct usage_sample *sample)
{
    ++*(size_t *)count;
    free(sample);
    return true;
}

TEST(a_later_process_with_the_same_pid_is_not_sampled)
{
    struct meter_context context = { 0 };
    size_t count = 0;
    struct meter *meter = meter_new(&(struct identity){ .host_pid = (uint32_t)getpid() }, &context);
    meter_look(meter, (struct sample_sink){ count_sample, &count });
    assert_int_equal(count, 0);
    meter_free(meter);
}

static void put(const char *root, const char *name, const char *text)
{
    AUTO_FREE char *path = must_format("%s/%s", root, name);
    if (!text) {
        mkdir(path, 0700);
        return;
    }
    AUTO_FCLOSE FILE *file = fopen(path, "w");
    fputs(text, file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path);
}

/* From files, since a host has each controller in only one version. */
TEST(nested_cgroups_of_version_2)
{
    char root[] = "/tmp/clrwatch-cgroups-XXXXXX";
    const char *cgroups = "3:cpuset:/other\n0::/pod/app\n";
    assert_non_null(mkdtemp(root));
    put(root, "pod", NULL);
    put(root, "pod/app", NULL);
    put(root, "pod/memory.max", "1000\n");
    put(root, "pod/memory.current", "990\n");
    put(root, "pod/memory.stat", "anon 900\ninactive_file 30\nactive_file 10\n");
    put(root, "pod/app/memory.max", "600\n");
    put(root, "pod/app/memory.current", "300\n");
    put(root, "pod/cpu.max", "25000 50000\n");
    put(root, "pod/cpu.stat", "nr_periods 90\nnr_throttled 5\nthrottled_usec 70\n");
    put(root, "pod/app/cpu.max", "max 100000\n");

    struct cgroup_memory memory = cgroup_memory_read(root, cgroups);
    CLEANUP(cgroup_cpu_clear) struct cgroup_cpu cpu = { 0 };
    cgroup_cpu_read(&cpu, root, cgroups);
    put(root, "pod/cpu.stat", "nr_periods 99\nnr_throttled 9\nthrottled_usec 100\n");
    cgroup_cpu_read(&cpu, root, cgroups);
    bool sees_outside = cgroup_memory_read(root, "0::/../pod\n").has_usage;
    nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);

    assert_true(memory.limit_bytes == 1000 && memory.used_bytes == 950 && memory.smallest_bytes == 600);
    assert_true(cpu.limit_ns == SECOND / 2 && cpu.throttled_ns == 30 * MICROSECOND);
    assert_int_equal(cpu.exhausted_ns, 200 * MILLISECOND);
    assert_false(sees_outside);
}

static uint64_t limit_with(const char *variable, const char *properties, uint64_t cgroup_bytes)
{
    json_auto_t *json = properties ? json_loads(properties, 0, NULL) : NULL;
    return heap_limit_of(&(struct heap_settings){ variable, strlen(variable) + 1, json, 8000 * MIB, cgroup_bytes });
}

TEST(the_heap_limit_follows_the_runtimes_order)
{
    assert_int_equal(limit_with("", "{}", 0), 0);
    assert_int_equal(limit_with("", "{}", 400 * MIB), 300 * MIB);
    assert_int_equal(limit_with("", NULL, 400 * MIB), 0);
    assert_int_equal(limit_with("", "{}", 10 * MIB), 20 * MIB);
    assert_int_equal(limit_with("COMPlus_GCHeapHardLimit=100", "{\"System.GC.HeapHardLimit\": 7}", 0), 0x100);
    assert_int_equal(limit_with("DOTNET_GCHeapHardLimitPercent=0x32", "{}", 400 * MIB), 200 * MIB);
    assert_int_equal(limit_with("", "{\"System.GC.HeapHardLimitPercent\": \"10\"}", 0), 800 * MIB);
    assert_int_equal(limit_with("DOTNET_GCHeapHardLimitSOH=10", "{\"System.GC.HeapHardLimitLOH\": 4}", 0), 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_cover_threads_that_were_there_and_that_come_and_go),
        cmocka_unit_test(a_counter_that_took_turns_is_scaled),
        cmocka_unit_test(the_switches_of_a_thread_outlast_it),
        cmocka_unit_test(a_later_process_with_the_same_pid_is_not_sampled),
        cmocka_unit_test(nested_cgroups_of_version_2),
        cmocka_unit_test(the_heap_limit_follows_the_runtimes_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
