/* Turns a capture's JSON, which is borrowed, into a profile for speedscope. Any thread may call it. */
#pragma once

#include "common/json.h"

json_t *speedscope_json(const json_t *result);
