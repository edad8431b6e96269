/* The parts of an assembly's display name, such as "Acme\, Inc. Rules, Version=1.2.0.0, Culture=neutral". It keeps no
 * state, so any thread may call it. */
#pragma once

struct assembly_name {
    char simple[1024]; /* without its quotes and escapes */
    char version[32];  /* empty if it has none */
};

/* Takes UTF-8. A part that is too long is cut. */
struct assembly_name assembly_name_parse(const char *display_name);
