#include "http/prepared_answer.h"

#include "common/hash.h"

#include <inttypes.h>
#include <zlib.h>

#define WORTH_COMPRESSING 1024
#define GZIP_STEP (64 * KIB)
#define GZIP_WINDOW (MAX_WBITS + 16)

static void release_page(void *block)
{
    struct page *page = block;
    for (size_t i = 0; i < COUNT_OF(page->responses); i++)
        if (page->responses[i])
            MHD_destroy_response(page->responses[i]);
    free(page->answer.body);
    buffer_clear(&page->gzipped);
}

struct page *page_new(struct answer *answer)
{
    struct page *page = shared_new(sizeof *page, release_page);
    page->answer = *answer;
    answer->body = NULL;
    FORMAT(page->tag, "W/\"%016" PRIx64 "\"", (uint64_t)XXH3_64bits(page->answer.body, page->answer.size));
    return page;
}

bool page_lacks_gzip(const struct page *page)
{
    return !page->gzipped.size && page->answer.size >= WORTH_COMPRESSING;
}

struct buffer page_gzip(const struct page *page, void (*on_growth)(void *context, size_t size), void *context)
{
    z_stream stream = { .next_in = (uint8_t *)page->answer.body, .avail_in = (unsigned)page->answer.size };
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
