/* What the rules about memory make of a process at the end of a bucket. The worker that owns the process calls these.
 */
#pragma once

#include "alerts/rules/moment.h"

struct reading read_memory(const struct moment *moment, const struct rule *rule, struct verdict *verdict);

/* It adds the bucket's full collection, if there was one, to the moment's floors. */
struct reading read_growth(const struct moment *moment, const struct rule *rule, struct verdict *verdict);

struct growth growth_at(const struct moment *moment, const struct rule *rule);
