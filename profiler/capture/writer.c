#include "profiler/capture/writer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/disk.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/capture/catalog_codec.h"
#include "profiler/capture/event_encoder.h"
#include "profiler/capture/recovery.h"
#include "profiler/capture/size_limit.h"

enum {
    EVENTS_PER_BLOCK = 128 * 1024,
    BYTES_PER_BLOCK = 1 << 20, /* of messages and images */
    LAST_WORD_ROOM = 512,
    BACKUP_MAX = 4 << 20,
    HEAD_SIZE = 256, /* takes in the first block's checksum, which tells one capture from another */
};

struct lp_writer {
    struct lp_sink sink;
    struct lp_capture_output *output;
    struct lp_catalog *catalog;
    uint64_t size;
    struct lp_size_limit limit;
    LP_VECTOR(uint64_t) block_ends; /* some of them, ever further apart */
    struct lp_buffer backup;        /* of the whole file while that is small, in case something writes over it */
    char head[HEAD_SIZE];           /* the file's first bytes */
    char *stop_reason;
    bool has_stopped, has_lost_file;
    bool shows_size; /* some file systems do not, until the file is closed */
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

static void note_written(struct lp_writer *writer) {
    if (writer->size < HEAD_SIZE)
        memcpy(writer->head + writer->size, writer->block.bytes, LP_MIN(writer->block.size, HEAD_SIZE - writer->size));
    uint64_t size = writer->size += writer->block.size;
    if (size <= BACKUP_MAX && writer->output->real_path)
        lp_buffer_put(&writer->backup, writer->block.bytes, writer->block.size);
    else
        lp_buffer_deinit(&writer->backup);
    size_t count = writer->block_ends.count;
    if (count == 0 || size - size / 16 > writer->block_ends.items[count - 1])
        LP_VECTOR_PUSH(&writer->block_ends, size);
}

/* Returns 0 or an errno value. A block that was written in part is taken back. */
static int write_pending(struct lp_writer *writer) {
    int error = lp_os_write_all(writer->output->fd, writer->block.bytes, writer->block.size);
    if (error)
        lp_capture_file_cut(writer->output->fd, writer->size);
    else
        note_written(writer);
    writer->block.size = 0;
    return error;
}

/* Takes `message`. */
static void stop(struct lp_writer *writer, const char *code, char *message) {
    writer->has_stopped = true;
    writer->catalog->recording.state = LP_RECORDING_STOPPED;
    lp_catalog_warn(writer->catalog, 0, code, "%s", message);
    writer->block.size = 0;
    if (writer->size > 0 && !writer->has_lost_file) {
        lp_catalog_encode_last_word(&writer->catalog->recording, code, message, &writer->content);
        pack_catalog_block(writer);
        write_pending(writer);
    }
    free(writer->stop_reason);
    writer->stop_reason = message;
}

/* The output keeps its path, so the capture counts as replaced, and is recovered at the end. */
static bool move_to_temporary_file(struct lp_writer *writer) {
    struct lp_capture_output temporary;
    int reader;
    struct lp_error *error = lp_capture_output_open_nameless(&temporary, &reader);
    if (error) {
        lp_error_destroy(error);
        return false;
    }
    close(reader);
    bool is_moved = lp_os_write_all(temporary.fd, writer->backup.bytes, writer->backup.size) == 0;
    if (is_moved) {
        int old_fd = writer->output->fd;
        writer->output->fd = temporary.fd;
        writer->output->old_size = 0;
        writer->output->is_displaced = true;
        temporary.fd = old_fd;
        writer->limit.free_at_start = 0;
    }
    lp_capture_output_close(&temporary);
    return is_moved;
}

/* Bytes that cannot be read count as unchanged. */
static bool file_starts_with(const struct lp_writer *writer, const void *bytes, size_t size) {
    if (size == 0)
        return true;
    char *found = lp_allocate(size, 1);
    bool is_same = memcmp(found, bytes, lp_os_read_at(writer->output->fd, found, size, 0)) == 0;
    free(found);
    lseek(writer->output->fd, (off_t)writer->size, SEEK_SET); /* on Windows, the read has moved the position */
    return is_same;
}

static bool is_intact(const struct lp_writer *writer, bool compares_all) {
    if (lp_capture_file_size(writer->output->fd) != (writer->size ? writer->size : writer->output->old_size))
        return false;
    if (compares_all && writer->backup.size == writer->size)
        return file_starts_with(writer, writer->backup.bytes, writer->backup.size);
    return file_starts_with(writer, writer->head, LP_MIN(writer->size, HEAD_SIZE));
}

static bool check_file(struct lp_writer *writer, bool compares_all) {
    const struct lp_capture_output *output = writer->output;
    if (writer->has_lost_file || !output->real_path || !writer->shows_size)
        return !writer->has_lost_file;
    if (is_intact(writer, compares_all) || (writer->backup.size == writer->size && move_to_temporary_file(writer)))
        return true;
    writer->has_lost_file = true;
    stop(writer, "write-failed", lp_capture_describe_overwrite(output));
    return false;
}

bool lp_writer_check_file(struct lp_writer *writer) {
    return check_file(writer, true);
}

/* For a disk that has filled up unannounced, as under a quota on a server. The program needs room too. */
static void give_back_half(struct lp_writer *writer) {
    uint64_t kept = writer->size;
    LP_VECTOR_EACH (end, &writer->block_ends)
        if (*end <= writer->size / 2)
            kept = *end;
    lp_capture_file_cut(writer->output->fd, kept);
    writer->size = kept;
    lp_buffer_deinit(&writer->backup);
}

static void stop_after_failure(struct lp_writer *writer, int error) {
    bool is_unforeseen = error == lp_quota_error || (error == ENOSPC && writer->limit.bytes == UINT64_MAX);
    if (is_unforeseen && !writer->limit.max_size && lp_capture_file_is_regular(writer->output->fd))
        give_back_half(writer);
    stop(writer, "write-failed", lp_format("the capture ends early, as it could not be written: %s", strerror(error)));
}

static void write_or_stop(struct lp_writer *writer) {
    /* The last chance to mend any part of it is before the backup is given up. */
    if (!check_file(writer, writer->size + writer->block.size > BACKUP_MAX))
        return;
    lp_size_limit_update(&writer->limit, writer->output->fd, writer->size);
    /* The signature goes in whatever the limit, so that the file can say why it holds nothing else. */
    if (writer->size > 0 && writer->size + writer->block.size + LAST_WORD_ROOM > writer->limit.bytes) {
        const char *code;
        char *message = lp_size_limit_explain(&writer->limit, writer->size, &code);
        stop(writer, code, message);
        return;
    }
    int error = write_pending(writer);
    if (error)
        stop_after_failure(writer, error);
    else
        lp_capture_file_reserve(writer->output->fd, writer->size, LAST_WORD_ROOM);
}

static void begin(struct lp_writer *writer) {
    if (!lp_writer_check_file(writer))
        return;
    lp_capture_output_begin(writer->output);
    writer->output->old_size = 0;
    lp_put_signature(&writer->block);
    write_or_stop(writer);
    writer->shows_size = lp_capture_file_size(writer->output->fd) > 0;
}

void lp_writer_flush(struct lp_writer *writer) {
    if (writer->size == 0 && !writer->has_stopped)
        begin(writer);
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
        writer->size + 2 * lp_encoded_size(&writer->encoder) > writer->limit.bytes)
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
    writer->limit.max_size = max_size;
    writer->shows_size = true;
    lp_size_limit_update(&writer->limit, output->fd, 0);
    writer->progress = lp_catalog_progress_at_start();
    writer->compressor = lp_allocated(ZSTD_createCCtx());
    return writer;
}

void lp_writer_destroy(struct lp_writer *writer) {
    lp_event_encoder_deinit(&writer->encoder);
    ZSTD_freeCCtx(writer->compressor);
    lp_buffer_deinit(&writer->content);
    lp_buffer_deinit(&writer->block);
    lp_buffer_deinit(&writer->backup);
    LP_VECTOR_DEINIT(&writer->block_ends);
    free(writer->stop_reason);
    free(writer);
}

struct lp_sink *lp_writer_sink(struct lp_writer *writer) {
    return &writer->sink;
}

bool lp_writer_has_stopped(const struct lp_writer *writer) {
    return writer->has_stopped;
}

const char *lp_writer_stop_reason(const struct lp_writer *writer) {
    return writer->stop_reason;
}

uint64_t lp_writer_size(const struct lp_writer *writer) {
    return writer->size;
}
