/* The limits that all workers share: how many processes there may be, how many of them exited, and how much memory
 * their detail may take. workers.c owns the one quota, and every worker calls it at once. The counts are atomic and are
 * read without a lock, so a limit can be passed for a moment. */
#pragma once

#include "config/settings.h"
#include "stats/journals.h"

struct quota;

struct quota *quota_new(const struct settings *settings);
void quota_free(struct quota *quota);

size_t quota_max_processes(const struct quota *quota);
uint64_t quota_keep_exited_ns(const struct quota *quota);
struct journal_budget *quota_detail_budget(struct quota *quota);

/* A new process moves the default budget for detail, and asks the other workers for room if it is one too many. */
void quota_add_process(struct quota *quota);
void quota_remove_process(struct quota *quota);
void quota_add_exited(struct quota *quota);
void quota_remove_exited(struct quota *quota);

size_t quota_process_count(const struct quota *quota);
bool quota_is_full_of_living(const struct quota *quota);

/* True if there are too many exited processes, and a worker with this many of them has more than its share. */
bool quota_has_too_many_exited(const struct quota *quota, size_t of_this_worker);

/* Grows each time that a worker goes over the limit because it has no exited process of its own to drop. */
size_t quota_room_requests(const struct quota *quota);
