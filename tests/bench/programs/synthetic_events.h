/* What one made-up .NET process tells LTTng. Each function returns the number of events that it fired. */
#pragma once

#include <stdint.h>

unsigned emit_start(void);

/* Compiles a method whose name no other `serial` gives. Now and then it also allocates, throws or collects. */
unsigned emit_method(uint64_t serial);

unsigned emit_exit(void);
