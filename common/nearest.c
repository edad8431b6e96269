#include "common/nearest.h"

#include "common/base.h"

#include <ctype.h>
#include <string.h>

#define LONGEST 64

static size_t edits_between(const char *a, const char *b)
{
    size_t row[LONGEST + 1], length = strnlen(b, LONGEST);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void nearest_offer(struct nearest *nearest, const char *word)
{
    size_t distance = edits_between(nearest->typed, word);
    if (strlen(nearest->typed) >= 3 && strcasestr(word, nearest->typed)) /* "token" for "token_file" */
        distance = MIN(distance, 2);
    if (!nearest->best || distance < nearest->distance)
        *nearest = (struct nearest){ nearest->typed, word, distance };
}
