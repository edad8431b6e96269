#include "web/web.h"

#include "common/embed.h"
#include "web_files.h"

#define HTML "text/html; charset=utf-8"

#define X(symbol, name, path) EMBED(symbol, path);
WEB_FILES(X)
#undef X

static const struct {
    const char *name, *text;
} files[] = {
#define X(symbol, name, path) { name, symbol },
    WEB_FILES(X)
#undef X
};

static const char *text_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (text_equal(files[i].name, name))
            return files[i].text;
    return NULL;
}

static void reply_text(struct query *query, const char *content_type, const char *text)
{
    struct buffer out = { 0 };
    buffer_append_text(&out, text);
    reply_buffer(query, content_type, &out);
}

static void show_index(struct query *query)
{
    reply_text(query, HTML, text_of("index.html"));
}

static void show_file(struct query *query)
{
    const char *name = query->path_word, *text = text_of(name);
    if (text && text_ends_with(name, ".js"))
        reply_text(query, "text/javascript; charset=utf-8", text);
    else if (text && text_ends_with(name, ".css"))
        reply_text(query, "text/css; charset=utf-8", text);
    else
        reply_problem(query, REFUSAL_NOT_FOUND, "the page has no such file");
}

/* Alerts and findings link to it, and it is built in so that the links work wherever the daemon does. */
static void show_manual(struct query *query)
{
    const char *name = query->path_word, *body = text_ends_with(name, ".md") ? text_of(name) : NULL;
    if (!body) {
        reply_problem(query, REFUSAL_NOT_FOUND, "the manual has no such page");
        return;
    }
    AUTO_FREE char *page = must_format("<!doctype html><html lang=en><meta charset=utf-8><title>clrwatch: %s</title>"
                                       "<meta name=viewport content='width=device-width'><link rel=icon href=data:,>"
                                       "<link rel=stylesheet href=../page/style.css>"
                                       "<script src=../page/theme.js></script>"
                                       "<header class=pinned><a class=brand href=../>clrwatch</a>"
                                       "<a href=../>← Processes and alerts</a>"
                                       "<button id=theme class=rest aria-label='Light or dark'>◐</button></header>"
                                       "<main class=manual>%s</main>\n",
                                       name, body);
    reply_text(query, HTML, page);
}

#define BUILT_IN .freshness = FRESH_FOR_GOOD, .is_public = true

static const struct route index_route = {
    BUILT_IN, .path = "/", .handle = show_index, .summary = "The page.", .other_types = "text/html",
};
static const struct route file_route = {
    BUILT_IN,
    .path = "/page/{file}",
    .handle = show_file,
    .summary = "Its scripts and styles.",
    .other_types = "text/javascript text/css",
};
static const struct route manual_route = {
    BUILT_IN,
    .path = "/docs/{page}",
    .handle = show_manual,
    .summary = "The manual, such as runbook.md.",
    .other_types = "text/html",
};

const struct route *const web_routes[] = { &index_route, &file_route, &manual_route, NULL };
