/* A finding as the API and the report show it. Any thread may call it, and the caller owns the result. */
#pragma once

#include "analysis/findings.h"
#include "api/api.h"
#include "common/json.h"

json_t *finding_json(const struct api *api, const struct finding *finding);
