#include "http/response.h"

#include "http/gzip.h"

#define UNPACKING_STEP (16 * KIB)
#define CONTENT_POLICY                                                                                                 \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri "     \
    "'none'; "                                                                                                         \
    "form-action 'none'; frame-ancestors 'none'"

bool request_takes_gzip(struct MHD_Connection *connection)
{
    const char *gzip = strcasestr(request_header(connection, "Accept-Encoding") ?: "", "gzip");
    if (!gzip)
        return false;
    const char *weight = gzip + 4 + strspn(gzip + 4, "; \t");
    return strncasecmp(weight, "q=", 2) != 0 || strtod(weight + 2, NULL) > 0;
}

/* An answer without one of its headers would be misread, so a failure leaves no response at all. */
static void add(struct MHD_Response **response, const char *name, const char *value)
{
    if (*response && value && MHD_add_response_header(*response, name, value) != MHD_YES) {
        MHD_destroy_response(*response);
        *response = NULL;
    }
}

static void add_sharing(struct MHD_Response **response, const char *origin)
{
    add(response, "Access-Control-Allow-Origin", origin);
    add(response, "Access-Control-Allow-Methods", "GET, HEAD");
    add(response, "Access-Control-Allow-Headers", "Authorization, Content-Type, If-None-Match");
    add(response, "Access-Control-Expose-Headers", "ETag, Clrwatch-Incomplete");
    add(response, "Access-Control-Max-Age", "600");
}

static bool is_tagged(struct resource resource, const struct prepared_answer *prepared)
{
    return prepared->answer.status == MHD_HTTP_OK && !resource.is_post;
}

static bool is_known_to_client(struct MHD_Connection *connection, const struct prepared_answer *prepared)
{
    const char *tags = request_header(connection, "If-None-Match");
    return tags && (text_equal(tags, "*") || strstr(tags, prepared->tag + strlen("W/")));
}

static ssize_t read_unpacked(void *reader, uint64_t position, char *text, size_t room)
{
    (void)position;
    return (ssize_t)gzip_read(reader, text, room) ?: MHD_CONTENT_READER_END_WITH_ERROR; /* it knows where the end is */
}

static void free_reader(void *reader)
{
    gzip_reader_free(reader);
}

/* Such a response keeps its place in the text, and so serves only one client. */
static bool is_unpacked_as_sent(const struct answer *answer, bool is_gzipped)
{
    return answer->text_size && !is_gzipped;
}

static struct MHD_Response *body_of(const struct prepared_answer *prepared, bool is_gzipped)
{
    const struct answer *answer = &prepared->answer;
    if (is_unpacked_as_sent(answer, is_gzipped))
        return MHD_create_response_from_callback(answer->text_size, UNPACKING_STEP, read_unpacked,
                                                 gzip_reader_new(answer->body, answer->size), free_reader);
    if (is_gzipped && !answer->text_size)
        return MHD_create_response_from_buffer(prepared->gzipped.size, prepared->gzipped.block, MHD_RESPMEM_PERSISTENT);
    return MHD_create_response_from_buffer(answer->size, answer->body, MHD_RESPMEM_PERSISTENT);
}

/* It borrows the answer's body. NULL if it cannot be made whole. */
static struct MHD_Response *response_new(struct resource resource, const struct prepared_answer *prepared,
                                         bool is_gzipped)
{
    const struct answer *answer = &prepared->answer;
    struct MHD_Response *response = must(body_of(prepared, is_gzipped));
    add(&response, "Content-Type", answer->content_type);
    add(&response, "Content-Encoding", is_gzipped ? "gzip" : NULL);
    add(&response, "ETag", is_tagged(resource, prepared) ? prepared->tag : NULL);
    add(&response, "Cache-Control", "no-cache");
    add(&response, "Vary", "Accept-Encoding, Origin");
    add(&response, "X-Content-Type-Options", "nosniff");
    add(&response, "Clrwatch-Incomplete", answer->caveat);
    if (text_starts_with(answer->content_type, "text/html") || text_starts_with(answer->content_type, "image/svg"))
        add(&response, "Content-Security-Policy", CONTENT_POLICY);
    if (answer->file_name) {
        AUTO_FREE char *disposition = must_format("attachment; filename=\"%s\"", answer->file_name);
        add(&response, "Content-Disposition", disposition);
    }
    if (answer->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        add(&response, "Allow", resource.takes_delete ? "POST, DELETE" : resource.is_post ? "POST" : "GET, HEAD");
    if (answer->status == MHD_HTTP_UNAUTHORIZED)
        add(&response, "WWW-Authenticate", "Bearer");
    return response;
}

enum MHD_Result response_queue(struct MHD_Connection *connection, struct resource resource,
                               struct prepared_answer *prepared, const char *shared_origin)
{
    unsigned status = is_tagged(resource, prepared) && is_known_to_client(connection, prepared)
                          ? MHD_HTTP_NOT_MODIFIED
                          : prepared->answer.status;
    bool is_gzipped = (prepared->gzipped.size || prepared->answer.text_size) && request_takes_gzip(connection);
    if (!shared_origin && !is_unpacked_as_sent(&prepared->answer, is_gzipped)) {
        struct MHD_Response **kept = &prepared->responses[is_gzipped];
        *kept = *kept ?: response_new(resource, prepared, is_gzipped);
        return *kept ? MHD_queue_response(connection, status, *kept) : MHD_NO;
    }
    struct MHD_Response *response = response_new(resource, prepared, is_gzipped);
    if (shared_origin)
        add_sharing(&response, shared_origin);
    if (!response)
        return MHD_NO;
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}
