#include "ctf/lexer.h"

#include "common/base.h"

#include <ctype.h>
#include <string.h>

static bool looking_at(const struct lexer *lexer, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(lexer->end - lexer->at) >= length && memcmp(lexer->at, text, length) == 0;
}

static void skip_comment(struct lexer *lexer, const char *ending)
{
    const char *body = lexer->at + 2, *found = memmem(body, (size_t)(lexer->end - body), ending, strlen(ending));
    lexer->at = found ? found + strlen(ending) : lexer->end;
}

static void skip_blanks(struct lexer *lexer)
{
    while (lexer->at < lexer->end) {
        if (isspace((unsigned char)*lexer->at) || !*lexer->at)
            lexer->at++;
        else if (looking_at(lexer, "/*"))
            skip_comment(lexer, "*/");
        else if (looking_at(lexer, "//"))
            skip_comment(lexer, "\n");
        else
            return;
    }
}

static const char *word_end(const struct lexer *lexer, bool dotted)
{
    const char *at = lexer->at + 1;
    while (at < lexer->end && (isalnum((unsigned char)*at) || *at == '_' || (dotted && *at == '.')))
        at++;
    return at;
}

static struct token take_string(struct lexer *lexer)
{
    const char *text = ++lexer->at;
    /* A line's end also ends a string, so that one damaged quote does not turn the rest inside out. */
    while (lexer->at < lexer->end && *lexer->at != '"' && *lexer->at != '\n')
        lexer->at += *lexer->at == '\\' && lexer->at + 1 < lexer->end ? 2 : 1;
    if (lexer->at == lexer->end)
        return (struct token){ .kind = TOKEN_END, .text = text };
    return (struct token){ .kind = TOKEN_STRING, .text = text, .length = (size_t)(lexer->at++ - text) };
}

void lexer_advance(struct lexer *lexer)
{
    skip_blanks(lexer);
    struct token token = { .kind = TOKEN_END, .text = lexer->at };
    if (lexer->at == lexer->end) {
        lexer->token = token;
        return;
    }
    unsigned char first = (unsigned char)*lexer->at;
    if (first == '"') {
        lexer->token = take_string(lexer);
        return;
    }
    if (isalpha(first) || first == '_') {
        token.kind = TOKEN_WORD;
        lexer->at = word_end(lexer, true);
    } else if (isdigit(first) || first == '-') {
        char digits[32] = "";
        token.kind = TOKEN_NUMBER;
        lexer->at = word_end(lexer, false);
        memcpy(digits, token.text, MIN((size_t)(lexer->at - token.text), sizeof digits - 1));
        token.number = strtoull(digits, NULL, 0);
    } else {
        token.kind = TOKEN_SYMBOL;
        if (looking_at(lexer, "..."))
            lexer->at += 3;
        else
            lexer->at += looking_at(lexer, ":=") ? 2 : 1;
    }
    token.length = (size_t)(lexer->at - token.text);
    lexer->token = token;
}

struct lexer lexer_over(const char *text, size_t length)
{
    struct lexer lexer = { .at = text, .end = text + length };
    lexer_advance(&lexer);
    return lexer;
}

bool token_is(struct token token, const char *text)
{
    return token.kind != TOKEN_STRING && token.length == strlen(text) && memcmp(token.text, text, token.length) == 0;
}

/* These words are reserved, so before a brace they can only open a statement. */
static bool opens_a_block(struct token word)
{
    return token_is(word, "event") || token_is(word, "stream") || token_is(word, "clock") || token_is(word, "env") ||
           token_is(word, "trace");
}

size_t lexer_statement_length(const char *text, size_t length)
{
    struct lexer lexer = lexer_over(text, length);
    struct token first = lexer.token, previous = first;
    for (size_t depth = 0; lexer.token.kind != TOKEN_END; previous = lexer.token, lexer_advance(&lexer)) {
        if (lexer.token.kind != TOKEN_SYMBOL)
            continue;
        char symbol = *lexer.token.text;
        if (symbol == '{' && previous.text != first.text && opens_a_block(previous))
            return (size_t)(previous.text - text);
        if (symbol == '{')
            depth++;
        else if (symbol == '}' && depth)
            depth--;
        else if (symbol == ';' && !depth)
            return (size_t)(lexer.at - text);
    }
    return 0;
}
