#include "agent/linux/leaks/requests.h"

#include <dirent.h>
#include <fcntl.h>

#include "agent/linux/calls.h"
#include "agent/linux/text_files.h"

/* Not by libc's functions: the hook of a patched allocator has not saved the vector registers. */
static size_t size_with(const volatile char *text) {
    size_t length = 0;
    while (text && length < LP_LEAK_TEXT_MAX && text[length])
        length++;
    return sizeof(struct lp_leak_record) + length;
}

static struct lp_leak_record *fill(struct lp_leak_record *record, uint32_t kind, uint64_t value,
                                   const volatile char *text) {
    record->kind = kind;
    record->value = value;
    for (size_t i = 0; text && i < record->record.size - sizeof *record; i++)
        record->text[i] = text[i];
    return record;
}

void lp_send_leak_note(enum lp_leak_note_kind kind, uint64_t value, const char *text) {
    struct lp_ring *ring = lp_visit_begin();
    if (!ring)
        return;
    struct lp_leak_record *record = lp_ring_begin(ring, LP_RECORD_LEAK_NOTE, size_with(text), 0);
    if (record)
        lp_ring_end(ring, &fill(record, kind, value, text)->record);
    lp_visit_end();
}

const struct lp_mailbox *lp_ask_for_scan(enum lp_scan_request_kind kind, uint64_t value, const char *text) {
    struct lp_leak_record *record = lp_request_begin(LP_RECORD_SCAN_REQUEST, size_with(text));
    return record ? lp_request_send(&fill(record, kind, value, text)->record) : NULL;
}

enum outcome {
    UNREAD,
    CUT_SHORT,
    WHOLE
};

static long read_part(long fd, bool is_folder, struct lp_line_splitter *lines) {
    static _Alignas(struct dirent64) char bytes[LP_SMALL_PAGE]; /* the stack may be small */
    long size = is_folder ? LP_CALL(getdents64, fd, bytes, sizeof bytes) : LP_CALL(read, fd, bytes, sizeof bytes);
    if (!is_folder && size > 0)
        lp_split_lines(lines, bytes, (size_t)size);
    for (const char *at = bytes; is_folder && at < bytes + size; at += ((const struct dirent64 *)at)->d_reclen)
        if (((const struct dirent64 *)at)->d_name[0] != '.')
            lines->visit(((const struct dirent64 *)at)->d_name, lines->context);
    return size;
}

static enum outcome read_directly(const char *name, struct lp_line_splitter *lines) {
    char path[sizeof "/proc/self/" + LP_PROC_NAME_MAX];
    stpcpy(stpcpy(path, "/proc/self/"), name);
    long fd = LP_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return UNREAD;
    long size = read_part(fd, false, lines);
    bool is_folder = size == -EISDIR;
    if (is_folder)
        size = read_part(fd, true, lines);
    bool has_begun = size >= 0;
    while (size > 0)
        size = read_part(fd, is_folder, lines);
    LP_CALL(close, fd);
    return size == 0 ? WHOLE : has_begun ? CUT_SHORT : UNREAD;
}

static bool read_through_collector(const char *name, struct lp_line_splitter *lines) {
    for (size_t offset = 0;; offset += LP_MAILBOX_PART_SIZE) {
        const struct lp_mailbox *mailbox = lp_ask_for_scan(LP_REQUEST_PROC_FILE, offset, name);
        if (!mailbox || mailbox->flags & LP_FILE_IS_UNREADABLE || offset > mailbox->size)
            return false;
        lp_split_lines(lines, (const char *)mailbox->part, lp_least(mailbox->size - offset, LP_MAILBOX_PART_SIZE));
        if (mailbox->size - offset <= LP_MAILBOX_PART_SIZE)
            return true;
    }
}

bool lp_each_proc_line(const char *name, void (*visit)(const char *line, void *context), void *context) {
    static char line[LP_SMALL_PAGE];
    struct lp_line_splitter lines = {.visit = visit, .context = context, .line = line, .room = sizeof line};
    enum outcome outcome = read_directly(name, &lines);
    /* The collector would read qemu-user's own files. */
    return outcome == WHOLE || (outcome == UNREAD && !lp_agent.is_emulated && read_through_collector(name, &lines));
}

bool lp_each_thread_line(uint32_t tid, const char *name, void (*visit)(const char *line, void *context),
                         void *context) {
    char path[LP_PROC_NAME_MAX];
    stpcpy(stpcpy(lp_write_decimal(stpcpy(path, "task/"), tid ? tid : (uint32_t)LP_CALL(gettid)), "/"), name);
    return lp_each_proc_line(path, visit, context);
}
