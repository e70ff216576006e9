#include "profiler/capture/writer.h"

#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/capture/catalog_codec.h"
#include "profiler/capture/event_encoder.h"

enum {
    EVENTS_PER_BLOCK = 128 * 1024,
    BYTES_PER_BLOCK = 1 << 20, /* of messages and images */
    LAST_WORD_ROOM = 512,
};

struct lp_writer {
    struct lp_sink sink;
    struct lp_capture_output *output;
    struct lp_catalog *catalog;
    uint64_t size, max_size;
    bool has_stopped;
    struct lp_catalog_progress progress;
    struct lp_event_encoder encoder;
    ZSTD_CCtx *compressor;
    struct lp_buffer content, block;
};

static void pack_catalog_block(struct lp_writer *writer) {
    struct lp_block_part content = {writer->content.bytes, writer->content.size};
    lp_put_block(&writer->block, writer->compressor, LP_BLOCK_CATALOG, &content, 1);
    writer->content.size = 0;
}

/* Returns 0 or an errno value. A block that was written in part is taken back. */
static int write_pending(struct lp_writer *writer) {
    int error = lp_os_write_all(writer->output->fd, writer->block.bytes, writer->block.size);
    if (error)
        lp_capture_file_cut(writer->output->fd, writer->size);
    else
        writer->size += writer->block.size;
    writer->block.size = 0;
    return error;
}

/* Takes `message`. */
static void stop(struct lp_writer *writer, const char *code, char *message) {
    writer->has_stopped = true;
    writer->catalog->recording.state = LP_RECORDING_STOPPED;
    lp_catalog_warn(writer->catalog, 0, code, "%s", message);
    writer->block.size = 0;
    if (writer->size > 0) {
        lp_catalog_encode_last_word(&writer->catalog->recording, code, message, &writer->content);
        pack_catalog_block(writer);
        write_pending(writer);
    }
    free(message);
}

static void write_or_stop(struct lp_writer *writer) {
    if (writer->max_size && writer->size + writer->block.size + LAST_WORD_ROOM > writer->max_size) {
        stop(writer, "max-size",
             lp_format("the capture reached --max-size (%s) and ends there", lp_show_bytes(writer->max_size).text));
        return;
    }
    int error = write_pending(writer);
    if (error)
        stop(writer, "write-failed",
             lp_format("the capture ends early, as it could not be written: %s", strerror(error)));
}

void lp_writer_flush(struct lp_writer *writer) {
    if (writer->size == 0 && !writer->has_stopped) {
        lp_capture_output_begin(writer->output);
        lp_put_signature(&writer->block);
        write_or_stop(writer);
    }
    /* The catalog goes first, so that a file cut anywhere holds all that its events refer to. */
    while (!writer->has_stopped && lp_catalog_encode(writer->catalog, &writer->progress, &writer->content)) {
        pack_catalog_block(writer);
        write_or_stop(writer);
    }
    lp_catalog_forget_changes(writer->catalog);
    writer->progress.changed_processes = writer->progress.changed_threads = 0;
    if (!writer->has_stopped && lp_encoded_count(&writer->encoder) > 0) {
        lp_event_encoder_finish_block(&writer->encoder, writer->compressor, &writer->block);
        write_or_stop(writer);
    }
}

/* Near a size limit the blocks get smaller, so that the one which does not fit is no great loss. */
static void flush_if_due(struct lp_writer *writer) {
    if (lp_encoded_count(&writer->encoder) >= EVENTS_PER_BLOCK ||
        writer->encoder.columns[LP_COLUMN_BYTES].size >= BYTES_PER_BLOCK ||
        (writer->max_size && writer->size + 2 * lp_encoded_size(&writer->encoder) > writer->max_size))
        lp_writer_flush(writer);
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    (void)process;
    struct lp_writer *writer = (struct lp_writer *)sink;
    if (writer->has_stopped)
        return;
    lp_encode_events(&writer->encoder, events, count);
    flush_if_due(writer);
}

static void end_process(struct lp_sink *sink, uint32_t process) {
    struct lp_writer *writer = (struct lp_writer *)sink;
    if (writer->has_stopped)
        return;
    lp_encode_end_of_process(&writer->encoder, process);
    flush_if_due(writer);
}

struct lp_writer *lp_writer_create(struct lp_capture_output *output, struct lp_catalog *catalog, uint64_t max_size) {
    struct lp_writer *writer = LP_NEW(struct lp_writer);
    writer->sink = (struct lp_sink){take, end_process};
    writer->output = output;
    writer->catalog = catalog;
    writer->max_size = max_size;
    writer->progress = lp_catalog_progress_at_start();
    writer->compressor = lp_allocated(ZSTD_createCCtx());
    return writer;
}

void lp_writer_destroy(struct lp_writer *writer) {
    lp_event_encoder_deinit(&writer->encoder);
    ZSTD_freeCCtx(writer->compressor);
    lp_buffer_deinit(&writer->content);
    lp_buffer_deinit(&writer->block);
    free(writer);
}

struct lp_sink *lp_writer_sink(struct lp_writer *writer) {
    return &writer->sink;
}

bool lp_writer_has_stopped(const struct lp_writer *writer) {
    return writer->has_stopped;
}

uint64_t lp_writer_size(const struct lp_writer *writer) {
    return writer->size;
}
