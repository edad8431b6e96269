#include "ctf/tsdl.h"

#include "common/text.h"

#define MAX_NAMED_TYPES 1024
#define MAX_COMPARISONS 1000000

struct label {
    struct label *next;
    const char *name;
    uint64_t low, high;
};

/* TSDL chooses a variant's option by name: the one that is named as the label of the tag's value. */
struct tsdl_names {
    struct label *labels;       /* enumeration */
    struct ctf_member *options; /* variant */
    const char *tag;            /* variant */
};

/* A struct whose members are being parsed. */
struct open_struct {
    const struct open_struct *outer;
    const struct ctf_type *type;
};

struct parser {
    struct lexer lexer;
    struct tsdl_scope *scope;
    struct arena *arena;
    struct error *error;
    const struct open_struct *innermost;
    unsigned depth;
    bool failed; /* once set, the input reads as ended, so every loop winds down by itself */
    bool may_declare;
};

/* CTF 1.8 has no roles, but fixed names for the same fields. */
static const struct ctf_role_word role_names[] = {
    { "magic", ROLE_MAGIC },
    { "stream_id", ROLE_STREAM_CLASS },
    { "stream_instance_id", ROLE_INSTANCE },
    { "timestamp", ROLE_TIME },
    { "timestamp_begin", ROLE_TIME },
    { "timestamp_end", ROLE_END_TIME },
    { "content_size", ROLE_CONTENT_BITS },
    { "packet_size", ROLE_PACKET_BITS },
    { "packet_seq_num", ROLE_SEQUENCE },
    { "events_discarded", ROLE_DISCARDED },
    { "id", ROLE_EVENT_CLASS },
    { 0 },
};

/* Stands in for a type that could not be parsed, so that callers need no test for NULL. */
static const struct ctf_type broken_type = { .kind = CTF_STRUCT, .align_bits = 1 };

static const struct ctf_type *parse_type(struct parser *p, bool name_follows);

static void reject(struct parser *p, const char *problem)
{
    if (!p->failed)
        fail(p->error, "%s near \"%.*s\"", problem, (int)MIN(p->lexer.token.length, 40), p->lexer.token.text);
    p->failed = true;
    p->lexer = lexer_over("", 0);
}

static bool accept_token(struct parser *p, const char *text)
{
    if (!token_is(p->lexer.token, text))
        return false;
    lexer_advance(&p->lexer);
    return true;
}

static void expect(struct parser *p, const char *text)
{
    char problem[32];
    if (accept_token(p, text))
        return;
    FORMAT(problem, "expected \"%s\"", text);
    reject(p, problem);
}

static struct token take(struct parser *p, enum token_kind kind)
{
    struct token token = p->lexer.token;
    if (token.kind != kind)
        reject(p, kind == TOKEN_NUMBER ? "expected a number" : "expected a name");
    lexer_advance(&p->lexer);
    return token;
}

static const char *take_text(struct parser *p, enum token_kind kind)
{
    struct token token = take(p, kind);
    return arena_strndup(p->arena, token.text, token.length);
}

static bool more_in_braces(struct parser *p)
{
    return !p->failed && !accept_token(p, "}");
}

static struct ctf_type *new_type(struct parser *p, struct ctf_type type)
{
    return memcpy(arena_zalloc(p->arena, sizeof type), &type, sizeof type);
}

static struct ctf_member *new_member(struct parser *p, const char *name, const struct ctf_type *type)
{
    struct ctf_member *member = arena_zalloc(p->arena, sizeof *member);
    *member = (struct ctf_member){ .name = name, .type = type };
    return member;
}

static void declare(struct parser *p, const char *name, const struct ctf_type *type)
{
    if (p->scope->type_count == MAX_NAMED_TYPES)
        reject(p, "too many named types");
    if (p->failed || !p->may_declare)
        return;
    struct ctf_member *named = new_member(p, arena_strndup(p->arena, name, strlen(name)), type);
    named->next = p->scope->types;
    p->scope->types = named;
    p->scope->type_count++;
}

static const struct ctf_type *look_up(struct parser *p, const char *name)
{
    for (const struct ctf_member *named = p->scope->types; named; named = named->next)
        if (text_equal(named->name, name))
            return named->type;
    char problem[160];
    FORMAT(problem, "unknown type \"%s\"", name);
    reject(p, problem);
    return &broken_type;
}

/* A type's name can be several words ("unsigned long"). In a member, the last word is the member's own name. */
static void take_type_name(struct parser *p, bool name_follows, char *name, size_t size)
{
    *name = '\0';
    while (p->lexer.token.kind == TOKEN_WORD) {
        struct lexer ahead = p->lexer;
        lexer_advance(&ahead);
        if (name_follows && ahead.token.kind != TOKEN_WORD)
            break;
        size_t used = strlen(name);
        format_into(name + used, size - used, "%s%.*s", used ? " " : "", (int)p->lexer.token.length,
                    p->lexer.token.text);
        p->lexer = ahead;
    }
}

static struct tsdl_block parse_block(struct parser *p)
{
    struct tsdl_block block = { .keyword = take(p, TOKEN_WORD) };
    expect(p, "{");
    while (more_in_braces(p)) {
        struct tsdl_attribute *attribute = arena_zalloc(p->arena, sizeof *attribute);
        attribute->name = take(p, TOKEN_WORD);
        if (accept_token(p, ":=")) {
            attribute->type = parse_type(p, false);
        } else {
            expect(p, "=");
            attribute->value = take(p, p->lexer.token.kind);
        }
        expect(p, ";");
        attribute->next = block.attributes;
        block.attributes = attribute;
    }
    return block;
}

static uint32_t checked_alignment(struct parser *p, uint64_t bits)
{
    if (bits && bits <= CTF_MAX_ALIGN_BITS && powerof2(bits))
        return (uint32_t)bits;
    reject(p, "invalid alignment");
    return 1;
}

static const struct ctf_type *parse_number_type(struct parser *p, enum ctf_kind kind)
{
    struct tsdl_block block = parse_block(p);
    uint64_t bits = kind == CTF_INTEGER ? tsdl_number(&block, "size", 0)
                                        : tsdl_number(&block, "exp_dig", 0) + tsdl_number(&block, "mant_dig", 0);
    if (bits == 0 || bits > 64)
        reject(p, "invalid size");
    struct token sign = tsdl_value(&block, "signed");
    return new_type(p, (struct ctf_type){
                           .kind = kind,
                           .bits = (uint32_t)bits,
                           .align_bits = checked_alignment(p, tsdl_number(&block, "align", bits % 8 ? 1 : 8)),
                           .is_signed = sign.number || token_is(sign, "true") || token_is(sign, "TRUE"),
                           .is_big_endian = tsdl_is_big_endian(&block),
                       });
}

static const struct ctf_type *parse_string_type(struct parser *p)
{
    struct lexer ahead = p->lexer;
    lexer_advance(&ahead);
    if (token_is(ahead.token, "{"))
        parse_block(p); /* the encoding does not change the layout */
    else
        p->lexer = ahead;
    return new_type(p, (struct ctf_type){ .kind = CTF_STRING, .align_bits = 8 });
}

/* Writers put one underscore before a name, so that it cannot be a keyword. */
static const char *plain_name(const char *name)
{
    return name + (*name == '_');
}

static bool names_match(struct parser *p, const char *a, const char *b)
{
    if (++p->scope->comparisons > MAX_COMPARISONS)
        reject(p, "too many sequences and variants");
    return text_equal(a, b);
}

static const struct ctf_member *member_named(struct parser *p, const struct ctf_type *type, const char *name)
{
    for (const struct ctf_member *member = type->members; member && !p->failed; member = member->next)
        if (names_match(p, member->name, plain_name(name)))
            return member;
    return NULL;
}

/* A path starts in the nearest struct that has its first name. Leading words such as "event.fields" match none. */
static const struct ctf_member *find_integer(struct parser *p, const char *path)
{
    const struct ctf_member *found = NULL;
    for (char *rest = arena_strndup(p->arena, path, strlen(path)), *name; (name = strsep(&rest, "."));) {
        found = found ? member_named(p, found->type, name) : NULL;
        for (const struct open_struct *open = p->innermost; open && !found; open = open->outer)
            found = member_named(p, open->type, name);
    }
    if (found && found->type->kind == CTF_INTEGER)
        return found;
    char problem[160];
    FORMAT(problem, "no earlier integer field is named \"%s\"", path);
    reject(p, problem);
    return NULL;
}

/* Gives a variant its ranges where it becomes a member, since only there is its tag known. */
static const struct ctf_type *bind_variant(struct parser *p, const struct ctf_type *unbound)
{
    struct ctf_type *variant = new_type(p, *unbound);
    variant->reference = find_integer(p, unbound->names->tag ?: "");
    const struct tsdl_names *enumeration = variant->reference ? variant->reference->type->names : NULL;
    if (!enumeration || !unbound->names->options)
        return variant;

    struct ctf_option **end = &variant->options;
    for (const struct label *label = enumeration->labels; label && !p->failed; label = label->next)
        for (const struct ctf_member *option = unbound->names->options; option; option = option->next) {
            if (!names_match(p, option->name, plain_name(label->name)))
                continue;
            *end = arena_zalloc(p->arena, sizeof **end);
            **end = (struct ctf_option){ .low = label->low, .high = label->high, .type = option->type };
            end = &(*end)->next;
        }
    return variant;
}

static const struct ctf_type *parse_dimensions(struct parser *p, const struct ctf_type *element, unsigned depth)
{
    if (!accept_token(p, "["))
        return element;
    if (depth == CTF_MAX_DEPTH)
        reject(p, "too many dimensions");
    struct ctf_type *type = new_type(p, (struct ctf_type){ .kind = CTF_ARRAY, .align_bits = element->align_bits });
    if (p->lexer.token.kind == TOKEN_NUMBER) {
        type->length = take(p, TOKEN_NUMBER).number;
    } else {
        type->kind = CTF_SEQUENCE;
        type->reference = find_integer(p, take_text(p, TOKEN_WORD));
    }
    expect(p, "]");
    type->element = parse_dimensions(p, element, depth + 1);
    return type;
}

static struct ctf_member *parse_member(struct parser *p)
{
    const struct ctf_type *type = parse_type(p, true);
    const char *name = plain_name(take_text(p, TOKEN_WORD));
    if (type->kind == CTF_VARIANT)
        type = bind_variant(p, type);
    struct ctf_member *member = new_member(p, name, parse_dimensions(p, type, 0));
    member->role = ctf_role_of(role_names, name) ?: ctf_role_of_context(name);
    expect(p, ";");
    return member;
}

static void parse_options(struct parser *p, struct tsdl_names *variant)
{
    for (struct ctf_member **end = &variant->options; more_in_braces(p); end = &(*end)->next)
        *end = parse_member(p);
}

static void parse_members(struct parser *p, struct ctf_type *compound)
{
    struct open_struct open = { p->innermost, compound };
    p->innermost = &open;
    for (struct ctf_member **end = &compound->members; more_in_braces(p); end = &(*end)->next) {
        *end = parse_member(p);
        compound->align_bits = MAX(compound->align_bits, (*end)->type->align_bits);
    }
    p->innermost = open.outer;
    if (accept_token(p, "align")) {
        expect(p, "(");
        uint32_t align_bits = checked_alignment(p, take(p, TOKEN_NUMBER).number);
        compound->align_bits = MAX(compound->align_bits, align_bits);
        expect(p, ")");
    }
}

static void parse_labels(struct parser *p, struct tsdl_names *enumeration)
{
    uint64_t next_value = 0;
    for (struct label **end = &enumeration->labels; more_in_braces(p); end = &(*end)->next) {
        struct label *label = *end = arena_zalloc(p->arena, sizeof *label);
        label->name = take_text(p, p->lexer.token.kind == TOKEN_STRING ? TOKEN_STRING : TOKEN_WORD);
        label->low = accept_token(p, "=") ? take(p, TOKEN_NUMBER).number : next_value;
        label->high = accept_token(p, "...") ? take(p, TOKEN_NUMBER).number : label->low;
        next_value = label->high + 1;
        accept_token(p, ",");
    }
}

/* struct, variant and enum: KEYWORD [NAME] [<TAG> | : CONTAINER] [{ BODY }] */
static const struct ctf_type *parse_compound(struct parser *p)
{
    const char *keyword = take_text(p, TOKEN_WORD);
    char name[128] = "";
    if (p->lexer.token.kind == TOKEN_WORD)
        FORMAT(name, "%s %s", keyword, take_text(p, TOKEN_WORD));

    struct ctf_type type = { .kind = text_equal(keyword, "variant") ? CTF_VARIANT : CTF_STRUCT, .align_bits = 1 };
    bool is_enum = text_equal(keyword, "enum");
    if (is_enum && accept_token(p, ":"))
        type = *parse_type(p, false);
    const char *tag = NULL;
    if (accept_token(p, "<")) {
        tag = take_text(p, TOKEN_WORD);
        expect(p, ">");
    }

    bool has_body = accept_token(p, "{");
    struct tsdl_names names = { 0 };
    if (!has_body) {
        type = *look_up(p, name);
        names = type.names ? *type.names : names;
    } else if (is_enum && type.kind != CTF_INTEGER) {
        reject(p, "an enumeration needs an integer type");
    } else if (is_enum) {
        parse_labels(p, &names);
    } else if (type.kind == CTF_VARIANT) {
        parse_options(p, &names);
    } else {
        parse_members(p, &type);
    }
    names.tag = tag ?: names.tag;
    type.names = memcpy(arena_zalloc(p->arena, sizeof names), &names, sizeof names);

    const struct ctf_type *kept = new_type(p, type);
    if (has_body && *name)
        declare(p, name, kept);
    return kept;
}

static const struct ctf_type *parse_type(struct parser *p, bool name_follows)
{
    const struct ctf_type *type = &broken_type;
    struct token first = p->lexer.token;
    if (++p->depth > CTF_MAX_DEPTH) {
        reject(p, "types nest too deeply");
    } else if (token_is(first, "integer")) {
        type = parse_number_type(p, CTF_INTEGER);
    } else if (token_is(first, "floating_point")) {
        type = parse_number_type(p, CTF_FLOAT);
    } else if (token_is(first, "string")) {
        type = parse_string_type(p);
    } else if (token_is(first, "struct") || token_is(first, "variant") || token_is(first, "enum")) {
        type = parse_compound(p);
    } else {
        char name[128];
        take_type_name(p, name_follows, name, sizeof name);
        type = look_up(p, name);
    }
    p->depth--;
    return type;
}

static void parse_declaration(struct parser *p)
{
    if (accept_token(p, "typealias")) {
        char name[128];
        const struct ctf_type *type = parse_type(p, false);
        expect(p, ":=");
        take_type_name(p, false, name, sizeof name);
        declare(p, name, type);
    } else if (accept_token(p, "typedef")) {
        const struct ctf_type *type = parse_type(p, true);
        const char *name = take_text(p, TOKEN_WORD);
        declare(p, name, parse_dimensions(p, type, 0));
    } else {
        parse_type(p, false);
    }
}

bool tsdl_parse(struct tsdl_scope *scope, struct arena *scratch, const char *text, size_t length,
                struct tsdl_block *ret, struct error *error)
{
    static const char *const declarations[] = { "typealias", "typedef", "struct", "variant", "enum" };
    struct parser p = { .lexer = lexer_over(text, length), .scope = scope, .error = error };
    for (size_t i = 0; i < COUNT_OF(declarations); i++)
        p.may_declare |= token_is(p.lexer.token, declarations[i]);

    *ret = (struct tsdl_block){ .keyword.text = "" };
    p.arena = p.may_declare ? &scope->arena : scratch;
    if (p.may_declare)
        parse_declaration(&p);
    else
        *ret = parse_block(&p);
    expect(&p, ";");
    return !p.failed;
}

static const struct tsdl_attribute *find_attribute(const struct tsdl_block *block, const char *name)
{
    static const struct tsdl_attribute absent = { .value.text = "" };
    for (const struct tsdl_attribute *attribute = block->attributes; attribute; attribute = attribute->next)
        if (token_is(attribute->name, name))
            return attribute;
    return &absent;
}

const struct ctf_type *tsdl_type(const struct tsdl_block *block, const char *name)
{
    return find_attribute(block, name)->type;
}

uint64_t tsdl_number(const struct tsdl_block *block, const char *name, uint64_t fallback)
{
    struct token value = tsdl_value(block, name);
    return value.kind == TOKEN_NUMBER ? value.number : fallback;
}

struct token tsdl_value(const struct tsdl_block *block, const char *name)
{
    struct token value = find_attribute(block, name)->value;
    return value.text ? value : (struct token){ .text = "" };
}

bool tsdl_is_big_endian(const struct tsdl_block *block)
{
    struct token order = tsdl_value(block, "byte_order");
    return token_is(order, "be") || token_is(order, "network");
}
