#include "http/page.h"

#include "common/hash.h"

#include <inttypes.h>
#include <zlib.h>

#define WORTH_COMPRESSING 1024
#define GZIP_WINDOW (MAX_WBITS + 16)

static void release_page(void *block)
{
    struct page *page = block;
    for (size_t i = 0; i < COUNT_OF(page->responses); i++)
        if (page->responses[i])
            MHD_destroy_response(page->responses[i]);
    free(page->answer.body);
    free(page->gzipped);
}

struct page *page_new(struct answer *answer)
{
    struct page *page = shared_new(sizeof *page, release_page);
    page->answer = *answer;
    answer->body = NULL;
    FORMAT(page->tag, "W/\"%016" PRIx64 "\"", (uint64_t)XXH3_64bits(page->answer.body, page->answer.size));
    return page;
}

bool page_compress(struct page *page)
{
    z_stream stream = { .next_in = (uint8_t *)page->answer.body, .avail_in = (unsigned)page->answer.size };
    if (page->gzipped || page->answer.size < WORTH_COMPRESSING ||
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL - 1, Z_DEFAULT_STRATEGY) != Z_OK)
        return page->gzipped;
    stream.avail_out = (unsigned)deflateBound(&stream, page->answer.size);
    uint8_t *out = stream.next_out = must(malloc(stream.avail_out));
    deflate(&stream, Z_FINISH);
    page->gzipped_size = stream.total_out;
    page->gzipped = must(realloc(out, stream.total_out));
    deflateEnd(&stream);
    return true;
}
