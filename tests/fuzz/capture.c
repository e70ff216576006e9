/* The capture reader, and all that is made from what it reads. Checksums would keep the fuzzer out of the blocks, so
 * an input that does not start like a file is cut into blocks that get right ones. Those are added to a sound capture,
 * whose catalog gives them something to refer to. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/os.h"
#include "profiler/capture/block.h"
#include "profiler/capture/reader.h"
#include "profiler/capture/writer.h"
#include "profiler/export/folded.h"
#include "profiler/report/report.h"
#include "profiler/symbols/resolver.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/profiler/random_run.h"

static void write_sound_start(int fd) {
    struct lp_catalog catalog;
    lp_catalog_init(&catalog);
    struct lp_capture_output output = {.fd = fd, .is_new = true};
    struct lp_writer *writer = lp_writer_create(&output, &catalog, 0);
    play_random_run(1, 0, &catalog, &(struct lp_outlet){0});
    lp_writer_flush(writer);
    lp_writer_destroy(writer);
    lp_catalog_deinit(&catalog);
}

static void write_as_blocks(int fd, struct lp_cursor in) {
    static ZSTD_CCtx *compressor;
    compressor = compressor ? compressor : ZSTD_createCCtx();
    struct lp_buffer blocks = {0};
    while (lp_cursor_left(&in) > 2) {
        enum lp_block_kind kind = lp_take_fixed(&in, 1) % 2 ? LP_BLOCK_CATALOG : LP_BLOCK_EVENTS;
        uint64_t size = lp_take_fixed(&in, 1);
        struct lp_cursor content = lp_take_bytes(&in, LP_MIN(size, lp_cursor_left(&in)));
        lp_put_block(&blocks, compressor, kind, &(struct lp_block_part){content.at, lp_cursor_left(&content)}, 1);
    }
    lp_os_write_all(fd, blocks.bytes, blocks.size);
    lp_buffer_deinit(&blocks);
}

static void show_everything(const struct lp_profile *profile) {
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    struct lp_report report;
    lp_report_init(&report, profile, nowhere, LP_VIEW_TOP);
    lp_report_summary(&report);
    lp_report_heap(&report);
    lp_report_peak(&report);
    lp_report_cpu(&report);
    lp_report_zones(&report);
    lp_report_locks(&report);
    lp_report_frames(&report);
    lp_report_processes(&report);
    lp_report_json(&report);
    lp_report_deinit(&report);
    lp_export_folded(profile, LP_METRIC_ALLOCATIONS, nowhere);
    lp_export_folded_zones(profile, nowhere);
    lp_export_folded_waits(profile, nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int fd = memfd_create("capture", 0);
    if (size > 0 && bytes[0] == 0x89) {
        lp_os_write_all(fd, bytes, size);
    } else {
        write_sound_start(fd);
        write_as_blocks(fd, lp_cursor_over(bytes, size));
    }
    lseek(fd, 0, SEEK_SET);

    struct lp_catalog catalog;
    struct lp_profile profile;
    struct lp_selection everything = {0};
    lp_catalog_init(&catalog);
    lp_profile_init(&profile, &catalog, &everything);
    profile.zones.keeps_paths = size % 2;
    struct lp_error *error = lp_capture_read(fd, "input", &catalog, &(struct lp_outlet){{&profile.sink}, 1});
    if (!error) {
        lp_resolve_missing(&catalog, &(struct lp_symbol_options){0});
        show_everything(&profile);
    }
    lp_error_destroy(error);
    lp_profile_deinit(&profile);
    lp_catalog_deinit(&catalog);
    close(fd);
    return 0;
}
