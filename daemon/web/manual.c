/* The pages of the manual that alerts and findings link to, so that the links work wherever the daemon does. They are
 * shown as they are written, with an anchor at each heading. */
#include "common/embed.h"
#include "web/web.h"

#include <ctype.h>
#include <microhttpd.h>

EMBED(runbook_text, CLRWATCH_SOURCE_DIR "/docs/runbook.md");
EMBED(findings_text, CLRWATCH_SOURCE_DIR "/docs/findings.md");

static void append_escaped(struct buffer *out, const char *text, size_t length)
{
    for (const char *c = text; c < text + length; c++)
        if (*c == '<' || *c == '&')
            buffer_append_text(out, *c == '<' ? "&lt;" : "&amp;");
        else
            buffer_append(out, c, 1);
}

static void append_heading(struct buffer *out, const char *title, size_t length)
{
    buffer_append_text(out, "</pre><h2 id=\"");
    for (const char *c = title; c < title + length; c++)
        if (isalnum((unsigned char)*c) || *c == ' ' || *c == '-')
            buffer_format(out, "%c", *c == ' ' ? '-' : tolower((unsigned char)*c));
    buffer_append_text(out, "\">");
    append_escaped(out, title, length);
    buffer_append_text(out, "</h2><pre>");
}

static void show_page(struct request *request)
{
    const char *text = text_equal(request->path_word, "runbook.md")    ? runbook_text
                       : text_equal(request->path_word, "findings.md") ? findings_text
                                                                       : NULL;
    if (!text) {
        reply_problem(request, MHD_HTTP_NOT_FOUND, "only runbook.md and findings.md are built in");
        return;
    }
    struct buffer out = { 0 };
    buffer_format(&out,
                  "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"color-scheme\" "
                  "content=\"light dark\"><title>clrwatch: %s</title><pre>",
                  request->path_word);
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        size_t marks = strspn(text, "#");
        if (marks && text[marks] == ' ')
            append_heading(&out, text + marks + 1, length - marks - 1);
        else
            append_escaped(&out, text, length + (text[length] != '\0'));
    }
    buffer_append_text(&out, "</pre></html>\n");
    reply_buffer(request, "text/html; charset=utf-8", &out);
}

const struct route route_manual = {
    .path = "/docs/{page}",
    .handle = show_page,
    .summary = "runbook.md and findings.md.",
    .other_types = "text/html",
    .freshness = FRESH_FOR_GOOD,
    .is_public = true,
};
