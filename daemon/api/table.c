#include "api/table.h"

#include "stats/figures.h"

#include <ctype.h>

static const char *const orders[] = { "asc", "desc", NULL };

const struct parameter list_table = {
    "table", PARAMETER_TEXT, NULL, 0, 0, NULL, "The list to sort, search and page. By default, the first of x-tables."
};
const struct parameter list_sort = { "sort", PARAMETER_TEXT, NULL, 0, 0, NULL, "A column, as listed in x-tables." };
const struct parameter list_order = {
    "order", PARAMETER_CHOICE, NULL, 0, 0, orders, "By default texts ascend, and amounts and times descend."
};
const struct parameter list_search = {
    "search", PARAMETER_TEXT, NULL, 0, 0, NULL, "Only rows with this in one of their texts, in any case."
};
const struct parameter list_offset = { "offset", PARAMETER_COUNT, "0", 0, UINT32_MAX, NULL, "How many to pass over." };
const struct parameter list_limit = { "limit", PARAMETER_COUNT, "100", 1, 10000, NULL, "The most to list." };

struct search_text search_text_of(const char *text)
{
    struct search_text search;
    text = text ?: "";
    while (isspace((unsigned char)*text))
        text++;
    size_t length = TEXT_DECODE(search.text, raw_text_of(text));
    while (length && isspace((unsigned char)search.text[length - 1]))
        search.text[--length] = '\0';
    return search;
}

bool search_finds(const struct search_text *search, const char *text)
{
    return text && strcasestr(text, search->text);
}

static bool is_among(const char *const *columns, const char *column)
{
    for (size_t i = 0; i < MAX_COLUMNS && columns[i]; i++)
        if (text_equal(columns[i], column))
            return true;
    return false;
}

static bool is_figure(const char *column)
{
    if (!text_starts_with(column, "window.") && !text_starts_with(column, "totals."))
        return false;
    const char *path = strchr(column, '.') + 1;
    enum figure figure;
    return figure_parse(path, &figure) && text_equal(figure_table[figure].path, path);
}

static void add_to_error(struct error *error, const char *const *columns)
{
    for (size_t i = 0; i < MAX_COLUMNS && columns[i]; i++) {
        size_t length = strlen(error->text);
        format_into(error->text + length, sizeof error->text - length, "%s %s",
                    error->text[length - 1] == ':' ? "" : ",", columns[i]);
    }
}

bool table_check_column(const struct table *table, const char *column, struct error *error)
{
    if (is_among(table->texts, column) || is_among(table->amounts, column) || (table->has_figures && is_figure(column)))
        return true;
    if (!table->texts[0] && !table->amounts[0])
        return fail(error, "the table %s has a fixed order", table->name);
    fail(error, "expected %sa column of %s:", table->has_figures ? "a figure such as window.jit.methods, or " : "",
         table->name);
    add_to_error(error, table->texts);
    add_to_error(error, table->amounts);
    return false;
}

json_t *row_json(const struct rows *rows, size_t index)
{
    return rows->to_json(rows->context, (const char *)rows->items + index * rows->item_size);
}

static bool is_found(const struct table *table, const struct search_text *search, const json_t *row)
{
    for (size_t i = 0; i < MAX_COLUMNS && table->texts[i]; i++)
        if (search_finds(search, json_string_value(json_get_path(row, table->texts[i]))))
            return true;
    return false;
}

/* A row's value in the sorted column. Times compare as texts, since they all have one length. */
struct key {
    bool is_null;
    double number;
    char *text; /* owned */
};

static struct key key_of(const json_t *value)
{
    return (struct key){ .is_null = !value || json_is_null(value),
                         .number = json_is_true(value) ? 1 : json_number_value(value),
                         .text = json_is_string(value) ? must_strdup(json_string_value(value)) : NULL };
}

struct ordering {
    const struct key *keys; /* by the index of a row */
    bool ascends;
};

static int by_key(const void *left, const void *right, void *context)
{
    const struct ordering *by = context;
    size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const struct key *a = &by->keys[i], *b = &by->keys[j];
    if (a->is_null != b->is_null)
        return a->is_null - b->is_null;
    int result = a->text && b->text ? strcasecmp(a->text, b->text) : (a->number > b->number) - (a->number < b->number);
    if (result)
        return by->ascends ? result : -result;
    return (i > j) - (i < j);
}

struct page page_of(const struct table_request *request, size_t total)
{
    size_t first = MIN(request->offset, total);
    size_t end = first + MIN(request->limit, total - first);
    return (struct page){ .first = first, .end = end, .total = total, .unfiltered = total };
}

static bool ascends(const struct table *table, const struct table_request *request)
{
    if (request->order != ORDER_USUAL)
        return request->order == ORDER_ASCENDING;
    return request->sort ? is_among(table->texts, request->sort) : table->ascends;
}

struct selection table_select(const struct table *table, const struct table_request *request, const struct rows *rows)
{
    const char *column = request->sort ?: table->sort;
    bool is_ascending = ascends(table, request), searches = *request->search.text && table->texts[0];
    bool sorts = request->sort || (column && is_ascending != table->ascends);
    AUTO_FREE struct key *keys = sorts ? must_zalloc(rows->count * sizeof *keys) : NULL;
    size_t *indexes = must_zalloc(rows->count * sizeof *indexes), count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        json_auto_t *row = sorts || searches ? row_json(rows, i) : NULL;
        if (searches && !is_found(table, &request->search, row))
            continue;
        indexes[count++] = i;
        if (sorts)
            keys[i] = key_of(json_get_path(row, column));
    }
    if (sorts) {
        qsort_r(indexes, count, sizeof *indexes, by_key, &(struct ordering){ keys, is_ascending });
        for (size_t i = 0; i < rows->count; i++)
            free(keys[i].text);
    }
    struct page page = page_of(request, count);
    page.unfiltered = rows->count + rows->filtered_out;
    page.sort = column;
    page.ascends = is_ascending;
    return (struct selection){ page, indexes };
}

void selection_clear(struct selection *selection)
{
    free(selection->indexes);
}

json_t *missing_json(unsigned missing)
{
    static const char *const names[] = { "evicted", "restart", "start_not_seen", "events_lost" };
    json_t *reasons = json_array();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (missing >> i & 1)
            json_array_append_new(reasons, json_string(names[i]));
    return reasons;
}

static json_t *order_json(const char *column, bool is_ascending)
{
    return json_if(column, json_string(orders[!is_ascending]));
}

json_t *page_json(const struct page *page)
{
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
        "offset", json_count(page->first),
        "total", json_count(page->total),
        "next_offset", json_if(page->end < page->total, json_count(page->end)),
        "unfiltered", json_count(page->unfiltered),
        "sort", json_text(page->sort),
        "order", order_json(page->sort, page->ascends),
        "missing", missing_json(page->missing));
    /* clang-format on */
}

static json_t *columns_json(const char *const *columns)
{
    json_t *names = json_array();
    for (size_t i = 0; i < MAX_COLUMNS && columns[i]; i++)
        json_array_append_new(names, json_string(columns[i]));
    return names;
}

json_t *table_description(const struct table *table)
{
    return json_pack("{s:s, s:o, s:o, s:b, s:s?, s:o}", "table", table->name, "texts", columns_json(table->texts),
                     "amounts", columns_json(table->amounts), "figures", table->has_figures, "sort", table->sort,
                     "order", order_json(table->sort, table->ascends));
}
