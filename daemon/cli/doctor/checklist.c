#include "cli/doctor/checklist.h"

#include "common/text.h"

#include <stdarg.h>

struct checklist {
    size_t problems;
};

struct checklist *checklist_new(void)
{
    return must_zalloc(sizeof(struct checklist));
}

void checklist_free(struct checklist *list)
{
    free(list);
}

void checklist_add(struct checklist *list, enum grade grade, const char *mend, const char *format, ...)
{
    static const char *const words[] = { [GRADE_OK] = "ok", [GRADE_NOTE] = "note", [GRADE_PROBLEM] = "PROBLEM" };
    char finding[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding, sizeof finding, format, arguments);
    va_end(arguments);
    AUTO_FREE char *text = text_printable(finding);
    AUTO_FREE char *command = text_printable(mend ?: "");
    printf("  %-9s%s\n", words[grade], text);
    if (mend)
        printf("  %9s$ %s\n", "", command);
    if (grade == GRADE_PROBLEM)
        list->problems++;
}

size_t checklist_problems(const struct checklist *list)
{
    return list->problems;
}
