#include "alerts/notify/http_client.h"

#include "common/clock.h"
#include "common/text.h"
#include "config/url.h"

#define MAX_REDIRECTS 5
#define LONGEST_RETRY_AFTER HOUR
#define KEPT_OF_ANSWER (16 * KIB) /* so that a secret which starts in the part that is shown is there whole */

struct http_client {
    struct ev_loop *loop;
    CURLM *multi;
    ev_timer timer;
};

struct delivery {
    struct http_client *client;
    delivery_done *done;
    void *context;
    struct address first, current; /* they differ after a redirect */
    char *body, *key;
    unsigned redirects;
    bool lost_secrets;

    /* Of the request that is on its way. */
    CURL *easy;
    struct curl_slist *headers;
    char answer[KEPT_OF_ANSWER];
    size_t answer_size;
};

static size_t keep_answer(const char *data, size_t size, size_t count, void *context)
{
    struct delivery *delivery = context;
    size_t kept = MIN(size * count, sizeof delivery->answer - 1 - delivery->answer_size);
    memcpy(delivery->answer + delivery->answer_size, data, kept);
    delivery->answer_size += kept;
    return size * count;
}

static struct curl_slist *headers_for(const struct delivery *delivery)
{
    struct curl_slist *headers = must(curl_slist_append(NULL, "Expect:")); /* or a large body waits for a go-ahead */
    bool has_type = false;
    for (const struct curl_slist *header = delivery->current.headers; header; header = header->next) {
        headers = must(curl_slist_append(headers, header->data));
        has_type |= strncasecmp(header->data, "Content-Type:", strlen("Content-Type:")) == 0;
    }
    if (!has_type)
        headers = must(curl_slist_append(headers, "Content-Type: application/json"));
    if (delivery->key) {
        AUTO_FREE char *header = must_format("Idempotency-Key: \"%s\"", delivery->key);
        headers = must(curl_slist_append(headers, header));
    }
    return headers;
}

static void start_request(struct delivery *delivery)
{
    const struct address *address = &delivery->current;
    CURL *easy = delivery->easy = must(curl_easy_init());
    delivery->headers = headers_for(delivery);
    delivery->answer_size = 0;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, delivery);
    curl_easy_setopt(easy, CURLOPT_URL, address->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, delivery->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, delivery->body);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(address->timeout_ns / MILLISECOND));
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "clrwatch/" CLRWATCH_VERSION);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, delivery);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or a timeout waits for the thread that resolves the name */
#endif
    if (address->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, address->ca_file);
    if (url_is_loopback(address->url)) /* CURLOPT_NOPROXY would replace the operator's no_proxy */
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_multi_add_handle(delivery->client->multi, easy);
}

static void end_request(struct delivery *delivery)
{
    curl_multi_remove_handle(delivery->client->multi, delivery->easy);
    curl_easy_cleanup(delivery->easy);
    curl_slist_free_all(delivery->headers);
}

void http_client_cancel(struct delivery *delivery)
{
    if (!delivery)
        return;
    end_request(delivery);
    address_clear(&delivery->first);
    address_clear(&delivery->current);
    free(delivery->body);
    free(delivery->key);
    free(delivery);
}

/* libcurl could follow it, but would hand another origin every header except Authorization and Cookie. */
static bool follow_redirect(struct delivery *delivery, struct error *error)
{
    const char *location = NULL;
    curl_easy_getinfo(delivery->easy, CURLINFO_REDIRECT_URL, &location);
    if (delivery->redirects == MAX_REDIRECTS)
        return fail(error, "more than %d redirects", MAX_REDIRECTS);
    if (!address_redirect(&delivery->current, location, &delivery->lost_secrets, error))
        return false;
    delivery->redirects++;
    end_request(delivery);
    start_request(delivery);
    return true;
}

/* One printable line. A receiver may quote the request, secrets and all. */
static void describe_answer(struct delivery *delivery, struct delivery_result *result)
{
    char *answer = delivery->answer;
    answer[delivery->answer_size] = '\0';
    address_mask_secrets(&delivery->first, answer);
    address_mask_secrets(&delivery->current, answer);
    answer[sizeof result->reason] = '\0';
    char line[sizeof result->reason + 2] = "", *end = line, *rest;
    for (const char *word = strtok_r(answer, " \t\r\n", &rest); word; word = strtok_r(NULL, " \t\r\n", &rest))
        end = stpcpy(stpcpy(end, end == line ? "" : " "), word);
    AUTO_FREE char *printable = text_printable(line);
    TEXT_DECODE(result->reason, raw_text_of(printable));
}

static uint64_t retry_after_ns(CURL *easy)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
    return MIN((uint64_t)MAX(seconds, 0), LONGEST_RETRY_AFTER / SECOND) * SECOND;
}

/* A post that a redirect has led astray is kept, since the operator can still mend the URL and reload. */
static struct delivery_result failure_of(struct delivery *delivery, CURLcode code, long status,
                                         const char *redirect_problem)
{
    struct delivery_result result = { .outcome = WORTH_RETRYING };
    AUTO_FREE char *host = url_host_and_port(delivery->current.url);
    AUTO_FREE char *where = must_format(" (after a redirect to %s%s)", host,
                                        delivery->lost_secrets ? ", which as another origin is sent no headers or "
                                                                 "password; set the url to it if it is to have them"
                                                               : "");
    if (!delivery->redirects)
        *where = '\0';
    if (code != CURLE_OK) {
        FORMAT(result.problem, "%s%s", curl_easy_strerror(code), where);
        return result;
    }
    FORMAT(result.problem, "the answer was HTTP %ld%s", status, where);
    result.retry_after_ns = retry_after_ns(delivery->easy);
    if (*redirect_problem) {
        AUTO_FREE char *printable = text_printable(redirect_problem);
        TEXT_DECODE(result.reason, raw_text_of(printable));
        return result;
    }
    describe_answer(delivery, &result);
    if (status < 500 && status != 408 && status != 429 && !delivery->lost_secrets)
        result.outcome = REFUSED;
    return result;
}

static void finish(CURL *easy, CURLcode code)
{
    struct delivery *delivery;
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &delivery);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);

    /* After 302 and 303 the receiver may have acted on the post already, or may be asking a person to log in. */
    struct error redirect_problem = { "" };
    bool has_moved = code == CURLE_OK && (status == 301 || status == 307 || status == 308);
    if (has_moved && follow_redirect(delivery, &redirect_problem))
        return;

    struct delivery_result result = { .outcome = DELIVERED };
    if (code != CURLE_OK || status / 100 != 2)
        result = failure_of(delivery, code, status, redirect_problem.text);
    delivery_done *done = delivery->done;
    void *context = delivery->context;
    http_client_cancel(delivery);
    done(context, &result);
}

static void drive(struct http_client *client, curl_socket_t socket, int events)
{
    int left;
    curl_multi_socket_action(client->multi, socket, events, &left);
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &left));)
        if (message->msg == CURLMSG_DONE)
            finish(message->easy_handle, message->data.result);
}

static void on_socket_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop;
    drive(watcher->data, watcher->fd,
          (events & EV_READ ? CURL_CSELECT_IN : 0) | (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop, (void)events;
    drive(watcher->data, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *known)
{
    (void)easy;
    struct http_client *client = context;
    ev_io *watcher = known ?: must_zalloc(sizeof *watcher);
    ev_io_stop(client->loop, watcher);
    if (what == CURL_POLL_REMOVE) {
        free(watcher);
        return 0;
    }
    ev_io_init(watcher, on_socket_ready, socket,
               (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0));
    watcher->data = client;
    ev_io_start(client->loop, watcher);
    curl_multi_assign(client->multi, socket, watcher);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;
    struct http_client *client = context;
    ev_timer_stop(client->loop, &client->timer);
    if (milliseconds >= 0) {
        ev_timer_set(&client->timer, (double)milliseconds / 1000, 0);
        ev_timer_start(client->loop, &client->timer);
    }
    return 0;
}

struct delivery *http_client_post(struct http_client *client, const struct address *address, const char *body,
                                  const char *key, delivery_done *done, void *context)
{
    struct delivery *delivery = must_zalloc(sizeof *delivery);
    delivery->client = client;
    delivery->done = done;
    delivery->context = context;
    delivery->first = address_copy(address);
    delivery->current = address_copy(address);
    delivery->body = must_strdup(body);
    delivery->key = key ? must_strdup(key) : NULL;
    start_request(delivery);
    return delivery;
}

struct http_client *http_client_new(struct ev_loop *loop)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct http_client *client = must_zalloc(sizeof *client);
    *client = (struct http_client){ .loop = loop, .multi = must(curl_multi_init()) };
    ev_init(&client->timer, on_timer);
    client->timer.data = client;
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    return client;
}

void http_client_free(struct http_client *client)
{
    curl_multi_cleanup(client->multi);
    ev_timer_stop(client->loop, &client->timer);
    free(client);
    curl_global_cleanup();
}
