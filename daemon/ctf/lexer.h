/* Tokens of TSDL, the C-like language of CTF 1.8 metadata. A lexer and its tokens point into the caller's text, and own
 * nothing. There is no other state, so any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SYMBOL };

struct token {
    enum token_kind kind;
    const char *text; /* a string without its quotes; a word may be a dotted path */
    size_t length;
    uint64_t number; /* two's complement if negative */
};

struct lexer {
    const char *at, *end;
    struct token token; /* the one not yet taken */
};

struct lexer lexer_over(const char *text, size_t length);
void lexer_advance(struct lexer *lexer);

/* Compares a word or a symbol. */
bool token_is(struct token token, const char *text);

/* The length of the first whole statement, through its semicolon; 0 if the text ends before that. One that has lost its
 * end stops where the next block opens. */
size_t lexer_statement_length(const char *text, size_t length);
