#include "clr/assembly_name.h"

#include "common/base.h"
#include "common/text.h"

#define VERSION_LABEL "Version="
#define ESCAPED ",=\"'\\nrt"

static char unescaped(char letter)
{
    static const char letters[] = "nrt", controls[] = "\n\r\t";
    const char *found = strchr(letters, letter);
    return *(found ? &controls[found - letters] : &letter);
}

struct assembly_name assembly_name_parse(const char *display_name)
{
    struct assembly_name name = { 0 };
    /* The runtime quotes a name that holds a quote, or has white space at an end. */
    bool is_quoted = *display_name == '"';
    const char *at = display_name + is_quoted;
    for (size_t length = 0; *at && *at != (is_quoted ? '"' : ','); at++) {
        char letter = *at;
        if (letter == '\\' && at[1] && strchr(ESCAPED, at[1]))
            letter = unescaped(*++at);
        if (length < sizeof name.simple - 1)
            name.simple[length++] = letter;
    }
    const char *version = strstr(at, VERSION_LABEL);
    if (version) {
        version += strlen(VERSION_LABEL);
        TEXT_DECODE(name.version,
                    ((struct raw_text){ .data = (const uint8_t *)version, .size = (uint32_t)strcspn(version, ",") }));
    }
    return name;
}
