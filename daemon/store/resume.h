/* Goes on from a checkpoint: loads it, and puts its alerts back. The main thread calls it once, before the workers
 * start. The checkpoint and the lock are the caller's. */
#pragma once

#include "alerts/rules/self_watch.h"
#include "store/checkpoint_file.h"

/* Makes the folder if need be, and locks it for as long as `*ret_lock` is open. Leaves the checkpoint empty if there is
 * none; a damaged one is set aside with a warning. False if the folder cannot be used. */
bool resume_load(const char *folder, const struct policy *policy, struct checkpoint *ret, int *ret_lock,
                 struct error *error);

/* Puts the alerts back into the list and their states into the verdicts, without telling anyone again. One whose rule
 * or process is gone is resolved by a notice queued at the judge. Call it before the statistics take the processes. */
void resume_alerts(struct checkpoint *checkpoint, struct judge *judge, struct alert_list *list,
                   struct self_watch *self_watch);
