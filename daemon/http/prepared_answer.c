#include "http/prepared_answer.h"

#include "common/hash.h"
#include "http/gzip.h"

#include <inttypes.h>

#define WORTH_COMPRESSING 1024
#define GZIP_STEP (64 * KIB)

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
    return !prepared->answer.text_size && !prepared->gzipped.size && prepared->answer.size >= WORTH_COMPRESSING;
}

struct buffer prepared_answer_gzip(const struct prepared_answer *prepared,
                                   void (*on_growth)(void *context, size_t size), void *context)
{
    const struct answer *answer = &prepared->answer;
    struct gzip_writer *writer = gzip_writer_new();
    for (size_t done = 0; done < answer->size; done += GZIP_STEP) {
        on_growth(context, gzip_written_bytes(writer) + GZIP_STEP);
        gzip_write(writer, answer->body + done, MIN(answer->size - done, GZIP_STEP));
    }
    return gzip_finish(writer);
}
