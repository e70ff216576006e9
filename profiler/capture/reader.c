#include "profiler/capture/reader.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/units.h"
#include "profiler/capture/catalog_codec.h"
#include "profiler/capture/event_decoder.h"
#include "profiler/capture/file.h"
#include "profiler/event/unseen_memory.h"

struct replay {
    struct lp_block_reader blocks;
    struct lp_catalog *catalog;
    struct lp_event_decoder *decoder;
    bool has_begun, is_being_written;
    uint64_t size; /* when the reading began: to go on could mean to chase the collector for ever */
};

static enum lp_block_result read_block(struct replay *replay) {
    if (replay->is_being_written && replay->blocks.next_offset >= replay->size)
        return LP_BLOCK_END;
    uint32_t kind;
    struct lp_cursor content;
    enum lp_block_result result = lp_block_read(&replay->blocks, &kind, &content);
    if (result != LP_BLOCK_READ)
        return result;
    if ((kind == LP_BLOCK_CATALOG && !lp_catalog_decode(replay->catalog, content)) ||
        (kind == LP_BLOCK_EVENTS && !lp_decode_events(replay->decoder, content)))
        return LP_BLOCK_DAMAGED;

    /* Children that are waited for may run for ever. */
    const struct lp_recording *recording = &replay->catalog->recording;
    uint64_t patience = recording->waits_for_children ? LP_SECOND : UINT64_MAX;
    if (!replay->has_begun) {
        replay->is_being_written = !lp_capture_file_await(replay->blocks.fd, recording->root_pid, patience);
        replay->size = lp_capture_file_size(replay->blocks.fd);
    }
    replay->has_begun = true;
    return LP_BLOCK_READ;
}

static char *describe_fault(enum lp_block_result result, uint64_t offset) {
    switch (result) {
    case LP_BLOCK_DAMAGED:
        return lp_format("has a damaged block at offset %" PRIu64, offset);
    case LP_BLOCK_TOO_LARGE:
        return lp_format("has a block at offset %" PRIu64 " that claims more than the limit of %d MiB", offset,
                         LP_BLOCK_SIZE_MAX >> 20);
    default:
        return lp_format("is cut short at offset %" PRIu64, offset);
    }
}

struct lp_error *lp_capture_note_fault(struct lp_catalog *catalog, enum lp_block_result result, uint64_t offset,
                                       const char *name) {
    struct lp_error *error = NULL;
    char *fault = describe_fault(result, offset);
    catalog->recording.state = LP_RECORDING_UNFINISHED;
    if (offset == LP_SIGNATURE_SIZE)
        error = lp_errorf("%s %s, before anything that was recorded; record it again", name, fault);
    else
        lp_catalog_warn(catalog, 0, lp_block_is_missing(result) ? "cut-short" : "damaged",
                        "the capture %s; only what comes before is shown", fault);
    free(fault);
    lp_warn_of_unseen_memory(catalog);
    return error;
}

void lp_capture_note_growing(struct lp_catalog *catalog) {
    catalog->recording.state = LP_RECORDING_UNFINISHED;
    lp_catalog_warn(catalog, 0, "still-recording", "the recording is still going on; this is what it holds so far");
    lp_warn_of_unseen_memory(catalog);
}

static struct lp_error *judge_ending(struct replay *replay, enum lp_block_result result, const char *name) {
    struct lp_catalog *catalog = replay->catalog;
    catalog->recording.duration = LP_MAX(catalog->recording.duration, lp_event_decoder_latest_time(replay->decoder));
    if (result == LP_BLOCK_END && catalog->recording.state != LP_RECORDING_UNFINISHED)
        return NULL;
    if (!lp_block_is_missing(result) || !replay->is_being_written)
        return lp_capture_note_fault(catalog, result, replay->blocks.offset, name);
    lp_capture_note_growing(catalog);
    return NULL;
}

struct lp_error *lp_capture_read(int fd, const char *name, struct lp_catalog *catalog, struct lp_outlet *outlet) {
    struct replay replay = {.catalog = catalog};
    struct lp_error *error = lp_block_reader_init(&replay.blocks, fd, name, 0);
    if (!error) {
        replay.decoder = lp_event_decoder_create(catalog, outlet);
        enum lp_block_result result;
        while ((result = read_block(&replay)) == LP_BLOCK_READ)
            continue;
        error = judge_ending(&replay, result, name);
        lp_event_decoder_destroy(replay.decoder);
    }
    lp_block_reader_deinit(&replay.blocks);
    return error;
}
