#include "eventpipe/file.h"

#include "clr/event_types.h"
#include "clr/packed.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#define NETPERF_MAGIC "\x14\0\0\0!FastSerialization.1"
#define SURVEY_BYTES 512 /* a block's header, and often a block of classes */
#define READ_BYTES (256 * KIB)
#define MAX_MARKS (1 << 20)
#define MAX_COMMAND_BYTES (16 * KIB)

enum { EVENT_PROCESS_INFO = 1 };

static bool starts_with(int fd, const char *magic, size_t size)
{
    char start[sizeof NETPERF_MAGIC];
    return pread(fd, start, size, 0) == (ssize_t)size && memcmp(start, magic, size) == 0;
}

static bool is_netperf(int fd)
{
    return starts_with(fd, NETPERF_MAGIC, sizeof NETPERF_MAGIC - 1);
}

bool is_nettrace_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return starts_with(fd, NETTRACE_MAGIC, strlen(NETTRACE_MAGIC)) || is_netperf(fd) ||
           text_ends_with(path, ".nettrace");
}

/* Reads on from where the reader is. */
static bool read_until(struct nettrace_file *file, uint64_t end, struct error *error)
{
    struct nettrace *reader = &file->reader;
    AUTO_FREE uint8_t *bytes = must(malloc(READ_BYTES));
    for (uint64_t offset; !reader->has_ended && (offset = nettrace_wanted_offset(reader)) < end;) {
        size_t size = MIN(reader->on_event ? READ_BYTES : SURVEY_BYTES, end - offset);
        ssize_t got = pread(file->fd, bytes, size, (off_t)offset);
        if (got <= 0)
            return got == 0 || fail(error, "%s", strerror(errno));
        if (!nettrace_feed(reader, bytes, (size_t)got, error))
            return false;
    }
    return true;
}

/* The runtime has joined the arguments with spaces, and on Windows put quotes around some. */
static void take_command(struct origin *origin, struct raw_text raw)
{
    char line[MAX_COMMAND_BYTES], words[sizeof "dotnet" + MAX_COMMAND_BYTES] = "dotnet";
    char *const first = words + sizeof "dotnet";
    char *end = first;
    bool is_quoted = false, names_assembly = false;
    TEXT_DECODE(line, raw);
    for (const char *at = line; at == line || at[-1]; at++) {
        is_quoted ^= *at == '"';
        if (*at && (*at != ' ' || is_quoted)) {
            *end = *at == '\\' ? '/' : *at;
            end += *at != '"';
            continue;
        }
        *end = '\0';
        bool is_program = !memchr(first, '\0', (size_t)(end - first));
        if (is_program && text_ends_with(first, ".exe"))
            *(end -= strlen(".exe")) = '\0';
        names_assembly |= end - first >= 4 && text_equal(end - 4, ".dll");
        end++;
    }
    /* The first assembly is the application, whatever host comes before it, and however many spaces its path has. */
    const char *start = names_assembly ? words : first;
    origin_take_command(origin, start, (size_t)(end - start));
}

static void take_runtime_version(struct nettrace_file *file, struct cursor payload)
{
    struct clr_event event;
    clr_unpack_runtime_start(&payload, &event);
    const uint16_t *version = event.runtime.version;
    if (!payload.overrun && version[0] > 4) /* before .NET 5 it is a constant 4.0 */
        FORMAT(file->runtime_version, "%u.%u.%u", version[0], version[1], version[2]);
}

static bool is_command(enum nettrace_provider provider, uint32_t id)
{
    return provider == PROVIDER_EVENTPIPE && id == EVENT_PROCESS_INFO;
}

static bool is_runtime_listing(enum nettrace_provider provider, uint32_t id)
{
    return provider == PROVIDER_RUNDOWN && id == clr_event_type_of_kind(CLR_RUNTIME_LISTED)->id;
}

static void on_surveyed_event(void *context, const struct nettrace_event *event)
{
    struct nettrace_file *file = context;
    struct cursor payload = event->payload;
    if (file->awaits_command && is_command(event->provider, event->id)) {
        take_command(&file->origin, cursor_utf16(&payload));
        file->awaits_command = false;
    } else if (file->awaits_version && is_runtime_listing(event->provider, event->id)) {
        take_runtime_version(file, payload);
        file->awaits_version = false;
    }
}

/* An event with several keywords proves none of them, but it does prove itself. */
static void note_proof(struct nettrace_file *file, const struct nettrace_class *class)
{
    const struct clr_event_type *type = clr_eventpipe_type(false, class->id, class->version);
    file->level = MAX(file->level, class->level);
    file->keywords |= powerof2(class->keywords) ? class->keywords : 0;
    file->kinds |= type && !type->is_verbose ? UINT64_C(1) << type->kind : 0;
}

static void on_class(void *context, const struct nettrace_class *class)
{
    struct nettrace_file *file = context;
    if (class->provider == PROVIDER_RUNTIME)
        note_proof(file, class);
    if (class->provider == PROVIDER_RUNDOWN && !file->has_rundown) {
        file->has_rundown = true;
        file->rundown_offset = file->reader.offset;
    }
    file->awaits_command |= is_command(class->provider, class->id);
    file->awaits_version |= is_runtime_listing(class->provider, class->id);
    if (file->awaits_command || file->awaits_version)
        file->reader.on_event = on_surveyed_event;
}

static void on_sequence_point(void *context, uint64_t time_ns)
{
    struct nettrace_file *file = context;
    if (file->mark_count < MAX_MARKS)
        APPEND(file->marks, file->mark_count, (struct file_mark){ file->reader.offset, time_ns });
}

/* Damage after the header is left for whoever reads the events to report. */
static bool survey(struct nettrace_file *file, struct error *error)
{
    struct nettrace *reader = &file->reader;
    *reader = (struct nettrace){ .context = file,
                                 .on_class = on_class,
                                 .on_sequence_point = on_sequence_point,
                                 .skips_stacks = true,
                                 .can_seek = true };
    bool is_good = true;
    for (uint64_t offset; is_good && !reader->has_ended && (offset = nettrace_wanted_offset(reader)) < file->size;) {
        if (!file->awaits_command && !file->awaits_version)
            reader->on_event = NULL;
        is_good =
            read_until(file, MIN(offset + READ_BYTES, file->size), error) && nettrace_wanted_offset(reader) > offset;
    }
    reader->on_class = NULL;
    reader->on_sequence_point = NULL;
    file->header = reader->header;
    file->shows_start = file->kinds & CLR_KIND(RUNTIME_START);
    file->kinds |= clr_eventpipe_kinds(file->keywords, file->level);
    return file->header.ticks_per_second || (is_good && fail(error, "it ends before its header does"));
}

static bool open_and_survey(struct nettrace_file *file, const char *path, struct error *error)
{
    struct stat status;
    file->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (file->fd < 0 || fstat(file->fd, &status) < 0)
        return fail(error, "%s", strerror(errno));
    if (is_netperf(file->fd))
        return fail(error, "it is of version 3 or older, which .NET Core 2 wrote, and clrwatch reads versions 4 to 6");
    file->size = (uint64_t)status.st_size;
    APPEND(file->marks, file->mark_count, (struct file_mark){ 0 });
    return survey(file, error);
}

struct nettrace_file *nettrace_file_open(const char *path, struct error *error)
{
    struct nettrace_file *file = must_zalloc(sizeof *file);
    struct error cause = { "it became shorter while it was read" };
    if (!open_and_survey(file, path, &cause)) {
        fail(error, "%s: %s", path, cause.text);
        nettrace_file_free_at(&file);
    }
    return file;
}

void nettrace_file_free_at(struct nettrace_file **at)
{
    if (!*at)
        return;
    close_at(&(*at)->fd);
    nettrace_clear(&(*at)->reader);
    free((*at)->marks);
    free(*at);
    *at = NULL;
}

struct filter {
    nettrace_listener *listener;
    void *context;
    bool wants_rundown; /* and nothing else */
    uint64_t since_ns, until_ns;
};

static void on_filtered_event(void *context, const struct nettrace_event *event)
{
    const struct filter *filter = context;
    if ((event->provider == PROVIDER_RUNDOWN) == filter->wants_rundown && event->time_ns >= filter->since_ns &&
        event->time_ns <= filter->until_ns)
        filter->listener(filter->context, event);
}

static void read_stretch(struct nettrace_file *file, uint64_t start, uint64_t end, struct filter *filter)
{
    nettrace_seek(&file->reader, start);
    file->reader.on_event = on_filtered_event;
    file->reader.context = filter;
    file->reader.skips_stacks = filter->wants_rundown;
    read_until(file, end, &(struct error){ "" });
    file->reader.context = NULL;
}

static uint64_t offset_of_mark(const struct nettrace_file *file, size_t index)
{
    return index < file->mark_count ? file->marks[index].offset : file->size;
}

void nettrace_file_sample(struct nettrace_file *file, uint64_t since_ns, uint64_t until_ns, uint64_t max_bytes,
                          nettrace_listener *listener, void *context)
{
    size_t first = 0, end = file->mark_count;
    while (first + 1 < end && file->marks[first + 1].time_ns < since_ns)
        first++;
    while (end - 1 > first && file->marks[end - 1].time_ns > until_ns)
        end--;
    size_t stride = MAX(howmany(offset_of_mark(file, end) - offset_of_mark(file, first), max_bytes), 1);
    struct filter filter = { listener, context, false, since_ns, until_ns };
    for (size_t i = first + MIN(stride, end - first) / 2; i < end; i += stride)
        read_stretch(file, offset_of_mark(file, i), offset_of_mark(file, i + 1), &filter);
}

void nettrace_file_read_rundown(struct nettrace_file *file, nettrace_listener *listener, void *context)
{
    if (file->has_rundown)
        read_stretch(file, file->rundown_offset, file->size,
                     &(struct filter){ listener, context, true, 0, UINT64_MAX });
}
