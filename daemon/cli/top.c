#include "cli/top_lines.h"

#include "common/log.h"

#include <curses.h>

#define REFRESH_MS 1000

static int print_once(struct api_client *client, bool shows_exited)
{
    CLEANUP(top_lines_clear) struct top_lines lines = { 0 };
    if (!top_lines_fetch(&lines, client, 0, 0, 0, shows_exited)) {
        log_error("%s", lines.items->text);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < lines.count; i++)
        puts(lines.items[i].text);
    return finish_output();
}

/* Messages wrap, and the table's rows are cut. */
static void draw(const struct top_lines *lines)
{
    const int attributes[] = {
        [STYLE_PLAIN] = A_NORMAL,
        [STYLE_HEADING] = A_REVERSE,
        [STYLE_ALARM] = A_BOLD | COLOR_PAIR(1),
    };
    bool is_in_table = false;
    erase();
    for (int i = 0, row = 0; (size_t)i < lines->count && row < LINES - 1; i++) {
        const struct top_line *line = &lines->items[i];
        is_in_table |= line->style == STYLE_HEADING;
        attrset(attributes[line->style]);
        mvaddstr(row, 0, line->text);
        row = is_in_table ? row + 1 : getcury(stdscr) + 1;
        move(MIN(row, LINES - 1), 0);
        clrtobot();
    }
    attrset(A_DIM);
    mvaddstr(LINES - 1, 0, "q: quit  left, right: sort, more  a: exited too  GEN: generated  -: not measured");
    refresh();
}

static int top(struct invocation *invocation)
{
    struct error error;
    AUTO_CLIENT struct api_client *client = client_new(invocation, &error);
    if (!client) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    bool shows_exited = invocation_option(invocation, "all");
    SCREEN *screen = isatty(STDOUT_FILENO) && isatty(STDIN_FILENO) ? newterm(NULL, stdout, stdin) : NULL;
    if (!screen)
        return print_once(client, shows_exited);
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    timeout(REFRESH_MS);
    start_color();
    use_default_colors();
    init_pair(1, COLOR_RED, -1);

    size_t column = 0;
    for (int key = 0; key != 'q' && isatty(STDIN_FILENO); key = getch()) { /* a terminal that has hung up is none */
        CLEANUP(top_lines_clear) struct top_lines lines = { 0 };
        if (key == KEY_RIGHT)
            column = (column + 1) % top_column_count;
        else if (key == KEY_LEFT)
            column = (column + top_column_count - 1) % top_column_count;
        else if (key == 'a')
            shows_exited = !shows_exited;
        top_lines_fetch(&lines, client, column, (size_t)LINES, (size_t)COLS, shows_exited);
        draw(&lines);
    }
    endwin();
    delscreen(screen);
    return EXIT_SUCCESS;
}

const struct command command_top = {
    .name = "top",
    .operands = "",
    .summary = "Show the running processes and the firing alerts; one plain table when not on a terminal.",
    .options = { { "all", NULL, "Also show processes that have exited." }, CLIENT_OPTIONS },
    .run = top,
};
