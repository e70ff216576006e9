#include "profiler/feed/connection.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "profiler/feed/socket.h"

enum {
    INBOX_SIZE = 256 * 1024,          /* well above what any viewer sends before it reads the answers */
    IN_TRANSIT_MAX = 6 * 1024 * 1024, /* what a tunnel's socket may take in before it passes that on */
    SLOW_LINK_RATE = 200 * 1024       /* bytes a second */
};

static void count_viewer(struct lp_connection *connection, bool is_viewer) {
    struct lp_feed_source *source = connection->source;
    if (connection->is_viewer == is_viewer)
        return;
    connection->is_viewer = is_viewer;
    pthread_mutex_lock(&source->counting);
    size_t count = is_viewer ? ++source->viewers : --source->viewers;
    if (source->host.count_viewers)
        source->host.count_viewers(source->host.context, count);
    pthread_mutex_unlock(&source->counting);
}

void lp_connection_greet(struct lp_connection *connection) {
    count_viewer(connection, true);
}

void lp_connection_deinit(struct lp_connection *connection) {
    count_viewer(connection, false);
    lp_buffer_deinit(&connection->inbox);
}

void lp_feed_note_busy(struct lp_feed_source *source, uint64_t duration) {
    uint64_t until = lp_os_now() + duration;
    for (uint64_t known = source->busy_until;
         known < until && !atomic_compare_exchange_weak(&source->busy_until, &known, until);)
        continue;
}

void lp_connection_note_progress(struct lp_connection *connection) {
    lp_feed_note_busy(connection->source, 0);
}

void lp_connection_note_all_sent(struct lp_connection *connection) {
    lp_feed_note_busy(connection->source, LP_MIN(connection->sent, IN_TRANSIT_MAX) * LP_SECOND / SLOW_LINK_RATE);
}

/* Returns whether there is room for more. */
static bool fill_inbox(struct lp_connection *connection) {
    struct lp_buffer *inbox = &connection->inbox;
    if (connection->taken > 0)
        memmove(inbox->bytes, inbox->bytes + connection->taken, inbox->size -= connection->taken);
    connection->taken = 0;
    size_t room = INBOX_SIZE - inbox->size;
    ptrdiff_t got = room ? lp_socket_receive(connection->socket, lp_buffer_reserve(inbox, room), room) : 0;
    connection->has_ended |= got < 0;
    inbox->size += (size_t)LP_MAX(got, 0);
    return inbox->size < INBOX_SIZE;
}

void lp_connection_send(struct lp_connection *connection, const void *bytes, size_t size) {
    connection->sent += size;
    for (size_t done = 0; done < size && !connection->has_ended;) {
        ptrdiff_t sent = lp_socket_send(connection->socket, (const char *)bytes + done, size - done);
        if (sent > 0 && done > 0)
            lp_connection_note_progress(connection);
        done += (size_t)LP_MAX(sent, 0);
        bool has_room = fill_inbox(connection);
        connection->has_ended |= sent < 0;
        if (sent == 0 && !connection->has_ended)
            lp_socket_wait(connection->socket, has_room, true, LP_SECOND);
    }
}

void lp_connection_receive(struct lp_connection *connection, uint64_t timeout) {
    if (connection->has_ended)
        return;
    lp_socket_wait(connection->socket, connection->inbox.size - connection->taken < INBOX_SIZE, false, timeout);
    fill_inbox(connection);
}

bool lp_connection_take(struct lp_connection *connection, void *ret, size_t size) {
    if (connection->inbox.size - connection->taken < size)
        return false;
    memcpy(ret, connection->inbox.bytes + connection->taken, size);
    connection->taken += size;
    return true;
}

void lp_feed_say(struct lp_feed_source *source, enum lp_tone tone, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = lp_vformat(format, arguments);
    va_end(arguments);
    uint64_t hash = lp_text_hash(message);
    if (atomic_exchange(&source->last_complaint, hash) != hash || tone == LP_TONE_NEWS)
        source->host.say(source->host.context, tone, message);
    free(message);
}
