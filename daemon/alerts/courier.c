#include "alerts/courier.h"

#include "common/base.h"
#include "common/clock.h"

struct courier {
    struct ev_loop *loop;
    CURLM *multi;
    ev_timer timer;
};

struct delivery {
    struct courier *courier;
    CURL *easy;
    delivery_done *done;
    void *context;
};

void courier_cancel(struct delivery *delivery)
{
    if (!delivery)
        return;
    curl_multi_remove_handle(delivery->courier->multi, delivery->easy);
    curl_easy_cleanup(delivery->easy);
    free(delivery);
}

static void finish(CURL *easy, CURLcode result)
{
    struct delivery *delivery;
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &delivery);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    struct delivery ended = *delivery;
    courier_cancel(delivery);

    char problem[128];
    if (result == CURLE_OK)
        FORMAT(problem, "the answer was HTTP %ld", status);
    else
        FORMAT(problem, "%s", curl_easy_strerror(result));
    if (result == CURLE_OK && status / 100 == 2)
        ended.done(ended.context, DELIVERED, NULL);
    else if (result != CURLE_OK || status >= 500 || status == 408 || status == 429)
        ended.done(ended.context, WORTH_RETRYING, problem);
    else
        ended.done(ended.context, REFUSED, problem);
}

static void drive(struct courier *courier, curl_socket_t socket, int events)
{
    int left;
    curl_multi_socket_action(courier->multi, socket, events, &left);
    for (const CURLMsg *message; (message = curl_multi_info_read(courier->multi, &left));)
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
    struct courier *courier = context;
    ev_io *watcher = known ?: must_zalloc(sizeof *watcher);
    ev_io_stop(courier->loop, watcher);
    if (what == CURL_POLL_REMOVE) {
        free(watcher);
        return 0;
    }
    ev_io_init(watcher, on_socket_ready, socket,
               (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0));
    watcher->data = courier;
    ev_io_start(courier->loop, watcher);
    curl_multi_assign(courier->multi, socket, watcher);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;
    struct courier *courier = context;
    ev_timer_stop(courier->loop, &courier->timer);
    if (milliseconds >= 0) {
        ev_timer_set(&courier->timer, (double)milliseconds / 1000, 0);
        ev_timer_start(courier->loop, &courier->timer);
    }
    return 0;
}

static size_t discard(const char *data, size_t size, size_t count, void *context)
{
    (void)data, (void)context;
    return size * count;
}

struct delivery *courier_post(struct courier *courier, const struct address *address, const char *body,
                              delivery_done *done, void *context)
{
    struct delivery *delivery = must_zalloc(sizeof *delivery);
    CURL *easy = must(curl_easy_init());
    *delivery = (struct delivery){ courier, easy, done, context };
    curl_easy_setopt(easy, CURLOPT_PRIVATE, delivery);
    curl_easy_setopt(easy, CURLOPT_URL, address->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, address->headers);
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, body);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(address->timeout_ns / MILLISECOND));
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "clrwatch/" CLRWATCH_VERSION);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or a timeout waits for the thread that resolves the name */
#endif
    if (address->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, address->ca_file);
    curl_multi_add_handle(courier->multi, easy);
    return delivery;
}

struct courier *courier_new(struct ev_loop *loop)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct courier *courier = must_zalloc(sizeof *courier);
    *courier = (struct courier){ .loop = loop, .multi = must(curl_multi_init()) };
    ev_init(&courier->timer, on_timer);
    courier->timer.data = courier;
    curl_multi_setopt(courier->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(courier->multi, CURLMOPT_SOCKETDATA, courier);
    curl_multi_setopt(courier->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(courier->multi, CURLMOPT_TIMERDATA, courier);
    return courier;
}

void courier_free(struct courier *courier)
{
    curl_multi_cleanup(courier->multi);
    ev_timer_stop(courier->loop, &courier->timer);
    free(courier);
    curl_global_cleanup();
}

void address_clear(struct address *address)
{
    free(address->url);
    curl_slist_free_all(address->headers);
    free(address->ca_file);
    *address = (struct address){ 0 };
}
