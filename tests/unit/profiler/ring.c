#include <pthread.h>
#include <sched.h>

#include "base/memory.h"
#include "profiler/collect/ring_reader.h"
#include "tests/unit/testing.h"

#include "agent/ring.h"

struct both_ends {
    struct lp_ring_state state;
    struct lp_ring writer;
    struct lp_ring_reader reader;
    uint64_t copy[LP_CHUNK_SIZE / sizeof(uint64_t)];
    uint8_t chunks[LP_EVENT_CHUNKS][LP_CHUNK_SIZE];
    _Atomic bool has_finished;
};

static struct both_ends ends;

static void connect_ends(unsigned chunk_count, enum lp_when_full when_full) {
    memset(&ends, 0, sizeof ends);
    lp_ring_init(&ends.writer, &ends.state, ends.chunks, chunk_count, when_full);
    lp_ring_reader_init(&ends.reader, &ends.state, ends.chunks, chunk_count);
}

/* Mostly small, and now and then the largest there is. */
static size_t size_of_record(uint64_t number) {
    size_t room = LP_RECORD_SIZE_MAX - sizeof(struct lp_record), size = random_below(&number, room);
    return sizeof(struct lp_record) + (size % 50 == 0 ? room : size >> random_below(&number, 15));
}

static bool write_record(uint32_t number) {
    struct lp_record *record = lp_ring_begin(&ends.writer, LP_RECORD_COMMAND, size_of_record(number), number);
    if (record) {
        memset(record + 1, (uint8_t)number, record->size - sizeof *record);
        lp_ring_end(&ends.writer, record);
    }
    return record;
}

/* Checks each record, and returns the number that the next must have. */
static uint32_t read_records(uint32_t number) {
    lp_ring_look(&ends.reader);
    for (; lp_ring_peek(&ends.reader); number++) {
        const struct lp_record *record = lp_ring_take(&ends.reader, ends.copy);
        assert_non_null(record);
        assert_int_equal(record->detail, number);
        assert_int_equal(record->size, size_of_record(number));
        assert_true(record->size == sizeof *record || ((const uint8_t *)record)[record->size - 1] == (uint8_t)number);
    }
    lp_ring_rest(&ends.reader);
    return number;
}

enum {
    RECORDS = 20000
};

static void *write_all_records(void *unused) {
    for (uint32_t number = 0; number < RECORDS; number++)
        write_record(number);
    ends.has_finished = true;
    return unused;
}

TEST(a_writer_that_waits_loses_nothing) {
    for (unsigned chunk_count = 2; chunk_count <= LP_EVENT_CHUNKS; chunk_count *= 32) {
        connect_ends(chunk_count, LP_FULL_WAIT);
        pthread_t writer;
        pthread_create(&writer, NULL, write_all_records, NULL);
        for (uint32_t number = 0; number < RECORDS && ends.reader.faults == 0; sched_yield())
            number = read_records(number);
        assert_int_equal(ends.reader.faults, 0);
        pthread_join(writer, NULL);
    }
}

TEST(a_writer_that_drops_goes_on_once_there_is_room) {
    connect_ends(3, LP_FULL_DROP);
    uint32_t written = 0, read = 0;
    for (int round = 0; round < 100; round++) {
        uint32_t before = written;
        while (write_record(written))
            written++;
        assert_true(written > before);
        assert_int_equal(read = read_records(read), written);
    }
}

TEST(a_reader_that_keeps_up_keeps_the_ring_small) {
    connect_ends(LP_EVENT_CHUNKS, LP_FULL_WAIT);
    for (uint32_t number = 0; number < 2000; number = read_records(number))
        write_record(number);
    assert_true(ends.writer.left > LP_EVENT_CHUNKS);
    assert_int_equal(ends.chunks[2][0], 0);
}

TEST(garbage_never_stalls_either_end) {
    connect_ends(4, LP_FULL_WAIT);
    for (uint32_t number = 0; ends.writer.left < 2; number++)
        write_record(number);
    memset(ends.chunks[0], 0xff, 64);
    pthread_t writer;
    pthread_create(&writer, NULL, write_all_records, NULL);
    for (uint64_t seed = 1; !ends.has_finished; sched_yield()) {
        uint32_t garbage = (uint32_t)random_word(&seed);
        if (garbage % 16 == 0)
            ends.state.head = garbage % (8 * LP_CHUNK_SIZE);
        if (garbage % 16 == 1)
            ends.state.released = garbage;
        lp_ring_look(&ends.reader);
        while (lp_ring_peek(&ends.reader))
            lp_ring_take(&ends.reader, ends.copy);
        lp_ring_rest(&ends.reader);
    }
    pthread_join(writer, NULL);
    assert_true(ends.reader.faults > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_that_waits_loses_nothing),
        cmocka_unit_test(a_writer_that_drops_goes_on_once_there_is_room),
        cmocka_unit_test(a_reader_that_keeps_up_keeps_the_ring_small),
        cmocka_unit_test(garbage_never_stalls_either_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
