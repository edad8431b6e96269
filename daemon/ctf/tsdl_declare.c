#include "ctf/tsdl_declare.h"

#include "common/clock.h"
#include "ctf/declare.h"

static struct raw_text text_of(const struct tsdl_block *block, const char *name)
{
    struct token value = tsdl_value(block, name);
    return (struct raw_text){ .data = (const uint8_t *)value.text, .size = (uint32_t)value.length };
}

static bool declare_trace(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    if (tsdl_is_big_endian(block))
        return ctf_refuse(trace, error, CTF_BIG_ENDIAN_PROBLEM);
    return ctf_declare_trace(trace, text_of(block, "uuid"), tsdl_type(block, "packet.header"), error);
}

static void declare_environment(struct ctf_trace *trace, const struct tsdl_block *block)
{
    struct ctf_environment environment = {
        .domain = text_of(block, "domain"),
        .hostname = text_of(block, "hostname"),
        .buffering_scheme = text_of(block, "tracer_buffering_scheme"),
        .buffering_id = (int64_t)tsdl_number(block, "tracer_buffering_id", UINT64_MAX),
    };
    ctf_declare_environment(trace, &environment);
}

static bool declare_clock(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    struct ctf_clock clock = {
        .uuid = text_of(block, "uuid"),
        .frequency = tsdl_number(block, "freq", SECOND),
        .offset_seconds = tsdl_number(block, "offset_s", 0),
        .offset_cycles = tsdl_number(block, "offset", 0),
    };
    return ctf_declare_clock(trace, &clock, error);
}

static bool declare_stream(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    struct ctf_stream_declaration stream = {
        .id = tsdl_number(block, "id", 0),
        .packet_context = tsdl_type(block, "packet.context"),
        .event_header = tsdl_type(block, "event.header"),
        .event_context = tsdl_type(block, "event.context"),
    };
    return ctf_declare_stream(trace, &stream, error);
}

static bool declare_event(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    struct ctf_event_declaration event = {
        .id = tsdl_number(block, "id", 0),
        .stream_id = tsdl_number(block, "stream_id", 0),
        .name = text_of(block, "name"),
        .context = tsdl_type(block, "context"),
        .payload = tsdl_type(block, "fields"),
    };
    return ctf_declare_event(trace, &event, error);
}

bool tsdl_declare_next(struct ctf_trace *trace, const char *text, size_t size, size_t *ret_length, struct error *error)
{
    *ret_length = lexer_statement_length(text, size);
    if (!*ret_length)
        return true;
    CLEANUP(arena_clear) struct arena scratch = { 0 };
    struct tsdl_block block;
    if (!tsdl_parse(&trace->parser.tsdl, &scratch, text, *ret_length, &block, error))
        return false;

    if (token_is(block.keyword, "event"))
        return declare_event(trace, &block, error);
    if (token_is(block.keyword, "stream"))
        return declare_stream(trace, &block, error);
    if (token_is(block.keyword, "clock"))
        return declare_clock(trace, &block, error);
    if (token_is(block.keyword, "trace"))
        return declare_trace(trace, &block, error);
    if (token_is(block.keyword, "env"))
        declare_environment(trace, &block);
    return true;
}
