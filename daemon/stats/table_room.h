/* Keeps the tables of one process within the budget for detail, which they share with the journals. Only the worker
 * that owns the process calls it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct process;

/* A zeroed struct has been charged nothing. */
struct table_room {
    size_t charged_bytes;
    uint32_t cap; /* on the rows of each table of names; 0 if there is none */
};

/* Charges the tables as they are now. While those of all processes take more than half of the budget, each call halves
 * this one's tables of names if they are over their share. They may grow again once there is room. */
void table_room_settle(struct process *process);
