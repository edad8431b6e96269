#include "http/prepared_answer.h"

#include "common/hash.h"

#include <inttypes.h>
#include <zlib.h>

#define WORTH_COMPRESSING 1024
#define GZIP_STEP (64 * KIB)
#define GZIP_WINDOW (MAX_WBITS + 16)

static void release_answer(void *block)
{
    struct prepared_answer *prepared = block;
    for (size_t i = 0; i < COUNT_OF(prepared->responses); i++)
        if (prepared->responses[i])
            MHD_destroy_response(prepared->responses[i]);
    free(prepared->answer.body);
    buffer_clear(&prepared->gzipped);
}

struct prepared_answer *prepared_answer_new(struct answer *answer)
{
    struct prepared_answer *prepared = shared_new(sizeof *prepared, release_answer);
    prepared->answer = *answer;
    answer->body = NULL;
    FORMAT(prepared->tag, "W/\"%016" PRIx64 "\"", (uint64_t)XXH3_64bits(prepared->answer.body, prepared->answer.size));
    return prepared;
}

bool prepared_answer_lacks_gzip(const struct prepared_answer *prepared)
{
    return !prepared->gzipped.size && prepared->answer.size >= WORTH_COMPRESSING;
}

struct buffer prepared_answer_gzip(const struct prepared_answer *prepared,
                                   void (*on_growth)(void *context, size_t size), void *context)
{
    z_stream stream = { .next_in = (uint8_t *)prepared->answer.body, .avail_in = (unsigned)prepared->answer.size };
    int result = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL - 1, Z_DEFAULT_STRATEGY);
    must(result == Z_OK ? &stream : NULL); /* it fails only for lack of memory */
    struct buffer out = { 0 };
    do {
        on_growth(context, out.size + GZIP_STEP);
        buffer_map_if_large(&out);
        stream.next_out = buffer_room(&out, GZIP_STEP);
        stream.avail_out = GZIP_STEP;
        result = deflate(&stream, Z_FINISH);
        out.size = stream.total_out;
    } while (result == Z_OK);
    deflateEnd(&stream);
    buffer_shrink(&out);
    return out;
}
