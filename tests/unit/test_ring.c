#include "unit.h"

#include "common/doorbell.h"
#include "common/ring.h"
#include "common/thread.h"

#include <string.h>

/* A record's size and bytes follow from its number, so the consumer can check them without sharing anything. */
static size_t size_of(const struct ring *ring, uint64_t number)
{
    return random_below(&number, ring_max_record(ring) + 1);
}

static bool produce(struct ring *ring, uint64_t number)
{
    uint8_t *record = ring_reserve(ring, size_of(ring, number));
    for (size_t i = 0, size = size_of(ring, number); record && i < size; i++)
        record[i] = (uint8_t)(number + i);
    return record;
}

static void assert_record(const struct ring *ring, uint64_t number, const uint8_t *record, size_t size)
{
    assert_int_equal(size, size_of(ring, number));
    assert_int_equal((uintptr_t)record % 8, 0);
    size_t same = 0;
    while (same < size && record[same] == (uint8_t)(number + same))
        same++;
    assert_int_equal(same, size);
}

TEST(a_record_is_hidden_until_published)
{
    CLEANUP(ring_destroy) struct ring ring;
    size_t size;
    ring_init(&ring, 64);
    assert_non_null(ring_reserve(&ring, 3));
    assert_int_equal(ring_unpublished(&ring), 16);
    assert_null(ring_next(&ring, &size));

    ring_publish(&ring);
    assert_int_equal(ring_unpublished(&ring), 0);
    assert_non_null(ring_next(&ring, &size));
    assert_int_equal(size, 3);
    assert_false(ring_has_next(&ring));
}

TEST(room_comes_back_on_release_and_not_on_reading)
{
    CLEANUP(ring_destroy) struct ring ring;
    size_t size;
    ring_init(&ring, 64);
    for (int i = 0; i < 4; i++)
        assert_non_null(ring_reserve(&ring, 8));
    ring_publish(&ring);
    assert_non_null(ring_next(&ring, &size));
    assert_int_equal(ring_unreleased(&ring), 16);
    assert_null(ring_reserve(&ring, 0));

    ring_release(&ring);
    assert_null(ring_reserve(&ring, 9));
    assert_non_null(ring_reserve(&ring, 8));
}

TEST(an_empty_ring_takes_the_largest_record_at_every_position)
{
    for (size_t position = 0; position < 256; position += 8) {
        CLEANUP(ring_destroy) struct ring ring;
        size_t size;
        ring_init(&ring, 256);
        for (size_t moved = 0; moved < position; moved += 8)
            ring_reserve(&ring, 0);
        ring_publish(&ring);
        while (ring_next(&ring, &size))
            ring_release(&ring);
        assert_non_null(ring_reserve(&ring, ring_max_record(&ring)));
    }
}

TEST(any_order_of_calls_keeps_unreleased_records_intact)
{
    CLEANUP(ring_destroy) struct ring ring;
    struct {
        const uint8_t *record;
        size_t size;
    } held[512 / 8];
    uint64_t seed = 1, produced = 0, published = 0, read = 0, released = 0;
    ring_init(&ring, 512);
    while (released < 5000) {
        switch (random_below(&seed, 4)) {
        case 0:
            if (produce(&ring, produced))
                produced++;
            else
                assert_true(released < produced);
            break;
        case 1:
            ring_publish(&ring);
            published = produced;
            break;
        case 2:
            held[read - released].record = ring_next(&ring, &held[read - released].size);
            assert_int_equal(held[read - released].record != NULL, read < published);
            read += read < published;
            break;
        default:
            for (size_t i = 0; released < read; i++)
                assert_record(&ring, released++, held[i].record, held[i].size);
            ring_release(&ring);
        }
    }
}

#define THREADED_RECORDS 20000

/* Both sides sleep with no timeout, so a lost wake-up hangs the test. */
struct channel {
    struct ring ring;
    struct doorbell has_records, has_room;
};

static void *produce_all(void *argument)
{
    struct channel *channel = argument;
    uint64_t seed = 2;
    for (uint64_t number = 0; number < THREADED_RECORDS;) {
        doorbell_arm(&channel->has_room);
        bool has_fitted = produce(&channel->ring, number);
        number += has_fitted;
        if (!has_fitted || number == THREADED_RECORDS || random_below(&seed, 3) == 0) {
            ring_publish(&channel->ring);
            doorbell_ring(&channel->has_records);
        }
        if (!has_fitted)
            doorbell_wait(&channel->has_room, WAIT_FOREVER);
    }
    return NULL;
}

TEST(two_threads_pass_every_record_in_order)
{
    static struct channel channel;
    ring_init(&channel.ring, 512);
    doorbell_init(&channel.has_records);
    doorbell_init(&channel.has_room);
    pthread_t producer = thread_start("producer", produce_all, &channel);

    uint64_t seed = 3;
    for (uint64_t number = 0; number < THREADED_RECORDS;) {
        size_t size;
        doorbell_arm(&channel.has_records);
        const uint8_t *record = ring_next(&channel.ring, &size);
        if (record)
            assert_record(&channel.ring, number++, record, size);
        if (!record || random_below(&seed, 3) == 0) {
            ring_release(&channel.ring);
            doorbell_ring(&channel.has_room);
        }
        if (!record)
            doorbell_wait(&channel.has_records, WAIT_FOREVER);
    }

    pthread_join(producer, NULL);
    assert_false(ring_has_next(&channel.ring));
    doorbell_destroy(&channel.has_records);
    doorbell_destroy(&channel.has_room);
    ring_destroy(&channel.ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_is_hidden_until_published),
        cmocka_unit_test(room_comes_back_on_release_and_not_on_reading),
        cmocka_unit_test(an_empty_ring_takes_the_largest_record_at_every_position),
        cmocka_unit_test(any_order_of_calls_keeps_unreleased_records_intact),
        cmocka_unit_test(two_threads_pass_every_record_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
