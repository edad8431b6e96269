/* Sorting, searching and paging, for every list of the API. A table is declared once, beside its route, and the checks
 * and the OpenAPI description come from that declaration.
 *
 * A column is a path in a row's JSON, so rows are sorted and found by exactly what is shown. Only the rows of the page
 * are rendered, unless the request sorts or searches. It keeps no state, so any thread may call it. */
#pragma once

#include "api/parameter.h"
#include "common/json.h"

#define MAX_COLUMNS 12

struct table {
    const char *name;                 /* the path of its list in the answer */
    const char *texts[MAX_COLUMNS];   /* columns that are searched, and ascend unless asked otherwise */
    const char *amounts[MAX_COLUMNS]; /* numbers, times and booleans, which descend unless asked otherwise */
    bool has_figures;                 /* each figure is an amount too, under "window." and "totals." */
    const char *sort;                 /* the column in whose order the rows are given; NULL if there is none */
    bool ascends;                     /* that order */
    size_t preview;                   /* how many rows it shows while the request is for another table; 0 for all */
    bool is_paged_with_first;         /* a request that names no table is for this one too */
};

extern const struct parameter list_table, list_sort, list_order, list_search, list_offset, list_limit;
#define LIST_PARAMETERS &list_table, &list_sort, &list_order, &list_search, &list_offset, &list_limit

struct search_text {
    char text[512];
};

struct table_request {
    const char *sort; /* NULL for the table's own */
    enum { ORDER_USUAL, ORDER_ASCENDING, ORDER_DESCENDING } order;
    struct search_text search;
    size_t offset, limit;
};

/* All is borrowed. */
struct rows {
    const void *items;
    size_t count, item_size;
    json_t *(*to_json)(const void *context, const void *item);
    const void *context;
    size_t filtered_out; /* by the route's own parameters */
};

#define ROWS(array, length, render, with)                                                                              \
    ((struct rows){                                                                                                    \
        .items = (array), .count = (length), .item_size = sizeof *(array), .to_json = (render), .context = (with) })

/* Why a list may lack rows. */
enum { MISSING_EVICTED = 1, MISSING_RESTART = 2, MISSING_START = 4, MISSING_EVENTS = 8 };

struct page {
    size_t first, end, total; /* among the rows that match */
    size_t unfiltered;
    const char *sort;
    bool ascends;
    unsigned missing;
};

struct selection {
    struct page page;
    size_t *indexes; /* owned; of the rows that match, in order */
};

/* Without the white space around it. NULL gives the empty text, which everything holds. */
struct search_text search_text_of(const char *text);
bool search_finds(const struct search_text *search, const char *text);

bool table_check_column(const struct table *table, const char *column, struct error *error);

/* Rows whose column is null come last in either order, and equal ones keep the order that they were given in. */
struct selection table_select(const struct table *table, const struct table_request *request, const struct rows *rows);
void selection_clear(struct selection *selection);

/* The page that the request asks for among that many rows, which are in order already. */
struct page page_of(const struct table_request *request, size_t total);

/* The caller owns each value that is returned. */
json_t *row_json(const struct rows *rows, size_t index);
json_t *page_json(const struct page *page);
json_t *missing_json(unsigned missing);
json_t *table_description(const struct table *table);
