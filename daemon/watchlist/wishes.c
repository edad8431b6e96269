#include "watchlist/wishes.h"

#include "common/json.h"
#include "common/log.h"

#define FILE_NAME "watches.json"

struct saved_wish *wishes_load(const char *folder, const char *boot_id, size_t *ret_count)
{
    AUTO_FREE char *path = must_format("%s/" FILE_NAME, folder);
    json_error_t error;
    json_auto_t *file = json_load_file(path, 0, &error);
    if (!file && access(path, F_OK) == 0)
        log_warning("cannot read %s: %s; what `clrwatch watch` had asked for is forgotten", path, error.text);

    struct saved_wish *wishes = NULL;
    size_t i;
    json_t *item,
        *items = text_equal(json_text_at(file, "boot_id"), boot_id) ? json_object_get(file, "processes") : NULL;
    *ret_count = 0;
    json_array_foreach(items, i, item) {
        int pid, is_watched;
        json_int_t ticks;
        if (json_unpack(item, "{s:i, s:I, s:b}", "pid", &pid, "start_ticks", &ticks, "watched", &is_watched) == 0 &&
            ticks > 0)
            APPEND(wishes, *ret_count,
                   ((struct saved_wish){ (uint32_t)pid, (uint64_t)ticks, is_watched ? WISH_ASKED : WISH_DECLINED }));
    }
    return wishes;
}

/* It is not flushed, since a crash of the machine ends all those processes too. */
void wishes_save(const char *folder, const char *boot_id, const struct saved_wish *wishes, size_t count)
{
    json_t *items = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(items,
                              json_pack("{s:o, s:o, s:b}", "pid", json_count(wishes[i].host_pid), "start_ticks",
                                        json_count(wishes[i].start_ticks), "watched", wishes[i].wish == WISH_ASKED));
    json_auto_t *file = json_pack("{s:s, s:o}", "boot_id", boot_id, "processes", items);
    AUTO_FREE char *path = must_format("%s/" FILE_NAME, folder);
    AUTO_FREE char *fresh = must_format("%s.new", path);
    if (json_dump_file(file, fresh, JSON_COMPACT) < 0 || rename(fresh, path) < 0)
        log_warning("cannot write %s: %m; a restart will forget what `clrwatch watch` has asked for", path);
}
