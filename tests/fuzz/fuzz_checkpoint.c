/* The lines of a checkpoint. They are compressed here, so that every input has a right checksum. What can be read is
 * restored as at a start of the daemon, and then written again.
 *
 * Needs: alerts alerts/rules alerts/notify/messages.c alerts/notify/unsent.c
 * Needs: store/checkpoint_file.c store/codec.c store/process_line.c store/resume.c
 * Needs: ingest tracker stats proc clr config analysis
 */
#include "harness.h"

#include "alerts/alert_json.h"
#include "alerts/notify/messages.h"
#include "store/resume.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <zlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* Most changes of bytes only break the JSON, so every other mutation puts an awkward value in the place of a number. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static const char *const values[] = {
        "0",     "1",    "-1", "255", "65536", "4294967295", "9223372036854775807", "-9223372036854775808",
        "1e308", "null", "[]", "{}"
    };
    if (!size || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, max_size);
    size_t start = (size_t)rand_r(&seed) % size;
    while (start + 1 < size && !(strchr("[, :", data[start]) && isdigit(data[start + 1])))
        start++;
    size_t end = ++start;
    while (end < size && isdigit(data[end]))
        end++;

    const char *value = values[(size_t)rand_r(&seed) % COUNT_OF(values)];
    size_t length = strlen(value), new_size = size - (end - start) + length;
    if (new_size > max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = (uint8_t)value[i];
    return new_size;
}

static bool read_compressed(const uint8_t *data, size_t size, const struct policy *policy, struct checkpoint *ret)
{
    AUTO_CLOSE int fd = memfd_create("checkpoint", MFD_CLOEXEC);
    gzFile file = must(gzdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "wb0"));
    gzwrite(file, data, (unsigned)size);
    gzclose(file);

    AUTO_FREE char *path = must_format("/proc/self/fd/%d", fd);
    struct error error = { "" };
    bool is_read = checkpoint_read(path, policy, ret, &error);
    assert(is_read || *error.text);
    return is_read;
}

static void check_alert(const struct alert *alert)
{
    json_auto_t *written = alert_json(alert);
    AUTO_UNREF const struct alert *again = alert_from_json(written);
    assert(again);
    json_auto_t *rewritten = alert_json(again);
    AUTO_FREE char *first = json_render(written, false);
    AUTO_FREE char *second = json_render(rewritten, false);
    assert(text_equal(first, second));

    json_auto_t *for_webhook = webhook_message(alert, "team=shop\n");
    json_auto_t *for_alertmanager = alertmanager_message(alert, "", HOUR, 2 * HOUR);
    assert(for_webhook && for_alertmanager);
}

static void restore_alerts(struct checkpoint *checkpoint, struct judge *judge)
{
    struct alert_list *list = alert_list_new();
    resume_alerts(checkpoint, judge, list, &(struct self_watch){ 0 });
    for (struct notice *notice; (notice = judge_take_notice(judge));)
        alert_list_take(list, notice);
    CLEANUP(alerts_clear) struct alerts all = alert_list_by_urgency(list);
    for (size_t i = 0; i < all.count; i++)
        check_alert(all.items[i]);
    alert_list_free(list);
}

static void check_unsent(const struct unsent *unsent)
{
    for (size_t i = 0; i < unsent->changes.count; i++)
        check_alert(unsent->changes.items[i]);
    json_auto_t *written = unsent_json(unsent);
    CLEANUP(unsent_clear) struct unsent again = { 0 };
    bool is_read = unsent_from_json(written, &again);
    assert(is_read && again.changes.count == unsent->changes.count && again.queue_count == unsent->queue_count);
}

static void restore_processes(struct saved_stats *saved, const struct judge *judge)
{
    static struct settings settings;
    settings_init(&settings);
    settings.workers = 1;

    /* The result must depend neither on today's date nor on the processes of this host. */
    saved->downtime_ns = SECOND;
    for (size_t i = 0; i < saved->process_count; i++)
        saved->processes[i]->tracking.is_local = false;

    struct stats *stats = stats_new(&settings, judge_observer(judge), saved);
    struct roster roster = stats_roster(stats);
    for (size_t i = 0; i < roster.count; i++) {
        AUTO_UNREF const struct detail *detail = stats_ask_and_wait(stats, roster.views[i], NULL);
        if (detail)
            json_decref(process_line_write(detail));
    }
    roster_clear(&roster);
    stats_free(stats);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    AUTO_UNREF const struct policy *policy = policy_new(&(struct ini){ 0 }, &error);
    CLEANUP(checkpoint_clear) struct checkpoint checkpoint = { 0 };
    if (!read_compressed(data, size, policy, &checkpoint))
        return 0;

    struct judge *judge = judge_new(policy, NULL, NULL);
    restore_alerts(&checkpoint, judge);
    check_unsent(&checkpoint.unsent);
    restore_processes(&checkpoint.stats, judge);
    judge_free(judge);
    return 0;
}
