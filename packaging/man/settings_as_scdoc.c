/* Prints the tables of settings as scdoc. */
#include "common/text.h"
#include "config/settings.h"

#include <ctype.h>

static void print_escaped(const char *text)
{
    for (const char *c = text; *c; c++) {
        if (strchr("\\*_", *c) || (c == text && ispunct((unsigned char)*c)))
            putchar('\\');
        putchar(*c);
    }
}

static void print_setting(const struct setting *setting)
{
    printf("\n*");
    print_escaped(setting->key);
    printf("* = ");
    print_escaped(setting_placeholder(setting) ?: "yes|no");
    printf("\n\t");
    print_escaped(setting->help);
    if (setting->fallback) {
        printf(" Default: ");
        print_escaped(setting->fallback);
        putchar('.');
    }
    if (setting->flag)
        printf(" Flag: *--%s*.", setting->flag);
    putchar('\n');
}

static void print_section(const struct setting *table, const char *section, const char *argument)
{
    printf("\n## [%s%s]\n", section, argument);
    for (const struct setting *setting = table; setting->key; setting++)
        if (setting_is_in(setting, section))
            print_setting(setting);
}

int main(void)
{
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (setting == setting_table || !text_equal(setting->section, setting[-1].section))
            print_section(setting_table, setting->section, "");
    print_section(target_setting_table, "alertmanager", "");
    print_section(target_setting_table, "webhook", " NAME");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
