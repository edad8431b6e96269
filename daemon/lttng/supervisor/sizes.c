#include "lttng/supervisor/sizes.h"

#include "common/base.h"

#include <sys/statvfs.h>
#include <sys/sysinfo.h>

#define USUAL_BUFFER (4 * MIB)
#define USUAL_FILE (16 * MIB)
#define USER_MEMORY_BUDGET (72 * MIB)
#define USER_DISK_BUDGET (2048 * MIB)
#define USUAL_SUB_BUFFERS 8
#define LEAST_USERS 4
#define SPARE_USERS 2

struct host_room host_room_now(void)
{
    struct statvfs folder;
    bool has_limit = statvfs(SHARED_MEMORY_FOLDER, &folder) == 0 && folder.f_blocks;
    return (struct host_room){ .cpus = (uint64_t)get_nprocs_conf(),
                               .online_cpus = (uint64_t)get_nprocs(),
                               .shared_memory_bytes = has_limit ? folder.f_bavail * folder.f_frsize : UINT64_MAX };
}

/* The consumer has one more sub-buffer of its own in each buffer. Where memory is tight, smaller ones waste less. */
static uint64_t count_sub_buffers(uint64_t buffer_bytes)
{
    uint64_t more = 2 * USUAL_SUB_BUFFERS;
    return buffer_bytes < MIB && buffer_bytes >= more * (uint64_t)getpagesize() ? more : USUAL_SUB_BUFFERS;
}

/* The pages are for counters, and for the metadata. */
static uint64_t user_bytes(uint64_t cpus, uint64_t buffer_bytes)
{
    uint64_t page = (uint64_t)getpagesize();
    return cpus * (buffer_bytes + buffer_bytes / count_sub_buffers(buffer_bytes) + 2 * page) + 16 * page;
}

struct session_sizes session_sizes_with(const struct settings *settings, struct host_room room, uint64_t buffer_bytes)
{
    uint64_t sub_buffer_bytes = buffer_bytes / count_sub_buffers(buffer_bytes);
    uint64_t affordable_file_bytes = USER_DISK_BUDGET / (room.online_cpus * settings->trace_file_count);
    uint64_t file_bytes = settings->trace_file_bytes ?: MIN(USUAL_FILE, affordable_file_bytes);
    return (struct session_sizes){ .buffer_bytes = buffer_bytes,
                                   .sub_buffer_bytes = sub_buffer_bytes,
                                   .file_bytes = MAX(file_bytes, sub_buffer_bytes),
                                   .user_bytes = user_bytes(room.cpus, buffer_bytes) };
}

struct session_sizes session_sizes_choose(const struct settings *settings, struct host_room room, size_t user_count)
{
    uint64_t buffer_bytes = USUAL_SUB_BUFFERS * (uint64_t)getpagesize();
    if (settings->buffer_bytes) {
        while (buffer_bytes < settings->buffer_bytes)
            buffer_bytes *= 2;
    } else {
        uint64_t share = room.shared_memory_bytes / MAX(LEAST_USERS, user_count + SPARE_USERS);
        uint64_t budget = MIN(USER_MEMORY_BUDGET, share);
        while (buffer_bytes < USUAL_BUFFER && user_bytes(room.cpus, 2 * buffer_bytes) <= budget)
            buffer_bytes *= 2;
    }
    return session_sizes_with(settings, room, buffer_bytes);
}
