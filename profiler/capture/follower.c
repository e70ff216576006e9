#include "profiler/capture/follower.h"

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/capture/catalog_codec.h"
#include "profiler/capture/event_decoder.h"
#include "profiler/capture/file.h"
#include "profiler/capture/reader.h"
#include "profiler/symbols/resolver.h"

/* A viewer asks for a thread's name only once, so a new thread gets this long to take one. */
enum {
    SETTLING_TIME = 100 * LP_MILLISECOND
};

/* How far the file went at some moment. */
struct mark {
    uint64_t offset, seen_at;
    size_t frame_count;
};

struct lp_follower {
    const char *name;
    const struct lp_symbol_options *options;
    struct lp_catalog *catalog;
    struct lp_block_reader ahead, behind;
    struct lp_event_decoder *decoder;
    struct mark settling;
    uint64_t horizon; /* the events before this offset are ready */
    size_t frames_named;
    bool is_growing, is_impatient;
    struct lp_error *error;
};

static bool has_settled(struct lp_follower *follower) {
    size_t wanted = follower->settling.frame_count;
    follower->frames_named = lp_catalog_count_named(follower->catalog, follower->frames_named, wanted);
    return follower->frames_named >= wanted && lp_os_now() - follower->settling.seen_at >= SETTLING_TIME;
}

static enum lp_block_result read_catalog(struct lp_follower *follower) {
    uint32_t kind;
    struct lp_cursor content;
    enum lp_block_result result;
    while ((result = lp_block_read(&follower->ahead, &kind, &content)) == LP_BLOCK_READ)
        if (kind == LP_BLOCK_CATALOG && !lp_catalog_decode(follower->catalog, content))
            return LP_BLOCK_DAMAGED;
    return result;
}

bool lp_follower_look_ahead(struct lp_follower *follower) {
    struct lp_catalog *catalog = follower->catalog;
    if (!follower->is_growing)
        return false;
    bool was_being_written = lp_capture_file_is_being_written(follower->ahead.fd);
    enum lp_block_result result = read_catalog(follower);
    bool is_finished = catalog->recording.state != LP_RECORDING_UNFINISHED;
    bool may_go_on = was_being_written && lp_block_is_missing(result) && !is_finished;
    follower->is_growing = may_go_on && !follower->is_impatient;
    if (!follower->is_growing) {
        follower->horizon = follower->ahead.offset;
        if (may_go_on)
            lp_capture_note_growing(catalog);
        else if (result != LP_BLOCK_END || !is_finished)
            follower->error = lp_capture_note_fault(catalog, result, follower->horizon, follower->name);
        lp_resolve_missing(catalog, follower->options);
    } else if (has_settled(follower)) {
        follower->horizon = follower->settling.offset;
        follower->settling = (struct mark){follower->ahead.offset, lp_os_now(), catalog->frames.count};
    }
    return follower->is_growing;
}

void lp_follower_stop_waiting(struct lp_follower *follower) {
    follower->is_impatient = true;
    lp_follower_look_ahead(follower);
}

struct lp_error *lp_follower_create(int fd, const char *name, const struct lp_symbol_options *options,
                                    struct lp_catalog *catalog, struct lp_outlet *outlet, struct lp_follower **ret) {
    struct lp_follower *follower = *ret = LP_NEW(struct lp_follower);
    *follower = (struct lp_follower){name, options, catalog, .is_growing = true};
    follower->decoder = lp_event_decoder_create(catalog, outlet);
    struct lp_error *error = lp_block_reader_init(&follower->ahead, fd, name, LP_BLOCK_CATALOG);
    if (error || (error = lp_block_reader_init(&follower->behind, fd, name, LP_BLOCK_EVENTS)))
        return error;
    lp_follower_look_ahead(follower);
    error = follower->error;
    follower->error = NULL;
    return error;
}

void lp_follower_destroy(struct lp_follower *follower) {
    lp_event_decoder_destroy(follower->decoder);
    lp_block_reader_deinit(&follower->ahead);
    lp_block_reader_deinit(&follower->behind);
    lp_error_destroy(follower->error);
    free(follower);
}

uint64_t lp_follower_latest_time(const struct lp_follower *follower) {
    return lp_event_decoder_latest_time(follower->decoder);
}

enum lp_follower_step lp_follower_step(struct lp_follower *follower) {
    if (follower->behind.next_offset >= follower->horizon)
        lp_follower_look_ahead(follower);
    if (follower->behind.next_offset >= follower->horizon)
        return follower->is_growing ? LP_FOLLOWER_WAITS : LP_FOLLOWER_ENDED;
    uint32_t kind;
    struct lp_cursor content;
    enum lp_block_result result = lp_block_read(&follower->behind, &kind, &content);
    if (result == LP_BLOCK_READ && (kind != LP_BLOCK_EVENTS || lp_decode_events(follower->decoder, content)))
        return LP_FOLLOWER_READ;
    result = result == LP_BLOCK_READ ? LP_BLOCK_DAMAGED : result;
    lp_error_destroy(lp_capture_note_fault(follower->catalog, result, follower->behind.offset, follower->name));
    return LP_FOLLOWER_ENDED;
}
