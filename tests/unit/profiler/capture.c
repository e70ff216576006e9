#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "profiler/capture/block.h"
#include "profiler/capture/reader.h"
#include "profiler/capture/writer.h"
#include "tests/unit/profiler/random_run.h"
#include "tests/unit/testing.h"

struct run {
    struct lp_catalog catalog;
    struct keeper kept;
    struct lp_buffer file;
    struct lp_error *error;
};

static struct run record(uint64_t seed, size_t count, uint64_t max_size) {
    struct run run = {.kept = NEW_KEEPER};
    int fd = memfd_create("capture", 0);
    lp_catalog_init(&run.catalog);
    run.catalog.recording.root_pid = 101;
    struct lp_capture_output output = {.fd = fd, .is_new = true};
    struct lp_writer *writer = lp_writer_create(&output, &run.catalog, max_size);
    lp_writer_flush(writer);
    struct lp_outlet outlet = {0};
    lp_outlet_add_sink(&outlet, lp_writer_sink(writer));
    lp_outlet_add_sink(&outlet, &run.kept.sink);
    play_random_run(seed, count, &run.catalog, &outlet);
    lp_writer_flush(writer);
    run.catalog.recording.state = LP_RECORDING_COMPLETE;
    lp_writer_flush(writer);

    size_t size = lp_writer_size(writer);
    assert_int_equal(pread(fd, lp_buffer_reserve(&run.file, size + 1), size + 1, 0), size);
    run.file.size = size;
    lp_writer_destroy(writer);
    close(fd);
    return run;
}

static struct run replay(const uint8_t *bytes, size_t size) {
    struct run run = {.kept = NEW_KEEPER};
    int fd = memfd_create("capture", 0);
    assert_int_equal(pwrite(fd, bytes, size, 0), size);
    struct lp_outlet outlet = {0};
    lp_outlet_add_sink(&outlet, &run.kept.sink);
    lp_catalog_init(&run.catalog);
    run.error = lp_capture_read(fd, "file", &run.catalog, &outlet);
    close(fd);
    return run;
}

static void release(struct run *run) {
    lp_catalog_deinit(&run->catalog);
    LP_VECTOR_DEINIT(&run->kept.events);
    lp_buffer_deinit(&run->file);
    lp_error_destroy(run->error);
}

static void check_is_prefix(const struct run *read, const struct run *written) {
    assert_true(read->kept.events.count <= written->kept.events.count);
    for (size_t i = 0; i < read->kept.events.count; i++)
        assert_memory_equal(&read->kept.events.items[i], &written->kept.events.items[i],
                            offsetof(struct lp_event, kind) + 1);
}

static const char *complaint_of(const struct run *run) {
    assert_true(run->error ||
                (run->catalog.warnings.count == 1 && run->catalog.recording.state != LP_RECORDING_COMPLETE));
    return run->error ? run->error->message : run->catalog.warnings.items[0].message;
}

#define CHECK_SAME_TABLE(a, b, table)                                                                                  \
    do {                                                                                                               \
        assert_int_equal((a).table.count, (b).table.count);                                                            \
        assert_memory_equal((a).table.items, (b).table.items, (a).table.count * sizeof *(a).table.items);              \
    } while (0)

TEST(what_is_written_is_read_back) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct run written = record(seed, seed ? seed * 200 : 300000, 0),
                   read = replay(written.file.bytes, written.file.size);
        assert_null(read.error);
        assert_int_equal(read.catalog.recording.state, LP_RECORDING_COMPLETE);
        assert_int_equal(read.kept.events.count, written.kept.events.count);
        assert_int_equal(read.kept.processes_ended, written.kept.processes_ended);
        check_is_prefix(&read, &written);
        CHECK_SAME_TABLE(read.catalog, written.catalog, stacks);
        CHECK_SAME_TABLE(read.catalog, written.catalog, locations);
        CHECK_SAME_TABLE(read.catalog, written.catalog, threads);
        assert_string_equal(lp_process_name(&read.catalog, 3), "name \xff");
        release(&written);
        release(&read);
    }
}

static size_t check_cut(const struct run *written, size_t size) {
    struct run read = replay(written->file.bytes, size);
    assert_non_null(strstr(complaint_of(&read), size ? "cut short" : "empty"));
    check_is_prefix(&read, written);
    size_t count = read.kept.events.count;
    release(&read);
    return count;
}

TEST(a_file_cut_at_any_byte_opens_up_to_its_last_block) {
    struct run small = record(1, 100, 0), large = record(2, 300000, 0);
    size_t count = 0;
    for (size_t size = 0; size < small.file.size; size++)
        count = check_cut(&small, size);
    assert_int_equal(count, 100);
    uint64_t seed = 3;
    for (int i = 0; i < 10; i++)
        check_cut(&large, random_below(&seed, large.file.size));
    assert_in_range(check_cut(&large, large.file.size / 2), 100000, 150000);
    release(&small);
    release(&large);
}

TEST(any_changed_byte_is_noticed) {
    struct run written = record(4, 100, 0);
    for (size_t at = LP_SIGNATURE_SIZE; at < written.file.size; at++) {
        written.file.bytes[at] ^= 0x10;
        struct run read = replay(written.file.bytes, written.file.size);
        written.file.bytes[at] ^= 0x10;
        const char *said = strstr(complaint_of(&read), "damaged block at offset ");
        assert_non_null(said);
        assert_in_range(strtoul(said + strlen("damaged block at offset "), NULL, 10), LP_SIGNATURE_SIZE, at);
        check_is_prefix(&read, &written);
        release(&read);
    }
    release(&written);
}

static void check_refusal(struct lp_buffer *file, const char *words) {
    struct run read = replay(file->bytes, file->size);
    assert_non_null(strstr(complaint_of(&read), words));
    release(&read);
    lp_buffer_deinit(file);
}

TEST(a_newer_version_and_a_huge_block_are_named) {
    struct lp_buffer file = {0};
    lp_put_signature(&file);
    file.bytes[8] = 7;
    check_refusal(&file, "format version 7");

    lp_put_signature(&file);
    lp_buffer_put_fixed(&file, LP_BLOCK_EVENTS, 4);
    lp_buffer_put_fixed(&file, UINT64_MAX, 8);
    lp_buffer_put_fixed(&file, 0, 4);
    lp_buffer_put_fixed(&file, XXH3_64bits(file.bytes + LP_SIGNATURE_SIZE, 16), 4);
    check_refusal(&file, "offset 12 that claims more than");
}

TEST(unknown_blocks_and_entries_are_skipped) {
    struct run written = record(5, 100, 0);
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    struct lp_block_part unknown_entry = {"\x7f\x02xy", 4};
    lp_put_block(&written.file, compressor, 99, &unknown_entry, 1);
    lp_put_block(&written.file, compressor, LP_BLOCK_CATALOG, &unknown_entry, 1);
    struct run read = replay(written.file.bytes, written.file.size);
    assert_int_equal(read.catalog.recording.state, LP_RECORDING_COMPLETE);
    assert_int_equal(read.catalog.warnings.count, 0);
    ZSTD_freeCCtx(compressor);
    release(&written);
    release(&read);
}

TEST(a_size_limit_is_filled_and_never_passed) {
    for (uint64_t limit = LP_CAPTURE_SIZE_LIMIT_MIN; limit < 500000; limit = limit * 3 + 1) {
        struct run written = record(limit, 100000, limit), read = replay(written.file.bytes, written.file.size);
        assert_in_range(written.file.size, limit - LP_CAPTURE_SIZE_LIMIT_MIN, limit);
        assert_non_null(strstr(complaint_of(&read), "--max-size"));
        check_is_prefix(&read, &written);
        release(&written);
        release(&read);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read_back),
        cmocka_unit_test(a_file_cut_at_any_byte_opens_up_to_its_last_block),
        cmocka_unit_test(any_changed_byte_is_noticed),
        cmocka_unit_test(a_newer_version_and_a_huge_block_are_named),
        cmocka_unit_test(unknown_blocks_and_entries_are_skipped),
        cmocka_unit_test(a_size_limit_is_filled_and_never_passed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
