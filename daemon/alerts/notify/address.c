#include "alerts/notify/address.h"

#include "common/text.h"
#include "config/url.h"

#include <ctype.h>
#include <gnutls/gnutls.h>

#define SHORT_WORD 4 /* a shorter one is also found by chance, within other words */

struct address address_copy(const struct address *address)
{
    struct address copy = { .url = must_strdup(address->url),
                            .ca_file = address->ca_file ? must_strdup(address->ca_file) : NULL,
                            .timeout_ns = address->timeout_ns };
    for (const struct curl_slist *header = address->headers; header; header = header->next)
        copy.headers = must(curl_slist_append(copy.headers, header->data));
    return copy;
}

void address_clear(struct address *address)
{
    free(address->url);
    curl_slist_free_all(address->headers);
    free(address->ca_file);
    *address = (struct address){ 0 };
}

static bool is_https(const char *url)
{
    return strncasecmp(url, "https:", strlen("https:")) == 0;
}

bool address_redirect(struct address *address, const char *location, bool *lost_secrets, struct error *error)
{
    if (!location || !url_is_valid(location))
        return fail(error, "it names no http:// or https:// URL to go to");
    AUTO_FREE char *from = url_host_and_port(address->url);
    AUTO_FREE char *to = url_host_and_port(location);
    if (is_https(address->url) && !is_https(location))
        return fail(error, "it leads from HTTPS to plain HTTP at %s, and is not followed", to);
    if (url_is_loopback(location) && !url_is_loopback(address->url))
        return fail(error, "it leads from another host to %s on this one, and is not followed", to);

    AUTO_FREE char *user = url_part(address->url, CURLUPART_USER);
    AUTO_FREE char *password = url_part(address->url, CURLUPART_PASSWORD);
    if (is_https(address->url) != is_https(location) || strcasecmp(from, to) != 0) {
        *lost_secrets |= address->headers || *user || *password;
        curl_slist_free_all(address->headers);
        address->headers = NULL;
        *user = *password = '\0';
    }
    AUTO_FREE char *with_user = url_with(location, CURLUPART_USER, user);
    free(address->url);
    address->url = url_with(with_user, CURLUPART_PASSWORD, password);
    return true;
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80;
}

/* Word by word, so that a secret is also found where its punctuation has been escaped. */
static void mask_words(const char *secret, const char *original, char *text)
{
    for (size_t length; *secret; secret += length ?: 1) {
        for (length = 0; is_in_word(secret[length]);)
            length++;
        for (const char *at = original; length && (at = memmem(at, strlen(at), secret, length)); at += length)
            if (length >= SHORT_WORD || ((at == original || !is_in_word(at[-1])) && !is_in_word(at[length])))
                memset(text + (at - original), '*', length);
    }
}

static char *unescaped(const char *text)
{
    char *plain = must(curl_easy_unescape(NULL, text, 0, NULL)), *copy = must_strdup(plain);
    curl_free(plain);
    return copy;
}

static void mask_escaped(const char *secret, const char *original, char *text)
{
    AUTO_FREE char *plain = unescaped(secret);
    mask_words(secret, original, text);
    mask_words(plain, original, text);
}

static void mask_login(const char *url, const char *original, char *text)
{
    AUTO_FREE char *user = url_part(url, CURLUPART_USER);
    AUTO_FREE char *password = url_part(url, CURLUPART_PASSWORD);
    AUTO_FREE char *login = must_format("%s:%s", user, password);
    AUTO_FREE char *plain = unescaped(login);
    mask_escaped(login, original, text);
    gnutls_datum_t basic, bytes = { (unsigned char *)plain, (unsigned)strlen(plain) };
    if ((*user || *password) && gnutls_base64_encode2(&bytes, &basic) == 0) {
        AUTO_FREE char *as_sent = must(strndup((const char *)basic.data, basic.size));
        mask_words(as_sent, original, text);
        gnutls_free(basic.data);
    }
}

void address_mask_secrets(const struct address *address, char *text)
{
    AUTO_FREE char *original = must_strdup(text);
    for (const struct curl_slist *header = address->headers; header; header = header->next)
        mask_words(strchrnul(header->data, ':'), original, text);
    mask_login(address->url, original, text);

    AUTO_FREE char *path = url_part(address->url, CURLUPART_PATH);
    if (text_ends_with(path, ALERTMANAGER_PATH))
        path[strlen(path) - strlen(ALERTMANAGER_PATH)] = '\0';
    mask_escaped(path, original, text);

    AUTO_FREE char *query = url_part(address->url, CURLUPART_QUERY);
    char *rest;
    for (const char *pair = strtok_r(query, "&", &rest); pair; pair = strtok_r(NULL, "&", &rest))
        mask_escaped(strchr(pair, '=') ?: pair, original, text);
}
