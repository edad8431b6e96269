#pragma once

/* Writes one line to stderr if CLRWATCH_BRIDGE_DEBUG=1. Otherwise the bridge leaves the program's output alone. */
void debug(const char *format, ...) __attribute__((format(printf, 1, 2)));
