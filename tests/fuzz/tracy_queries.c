/* The Tracy feed's side of a connection. The input is a protocol's index, and then what the viewer asks. */
#include <string.h>
#include <sys/mman.h>

#include "profiler/feed/socket.h"
#include "profiler/feed/tracy/tracy.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/profiler/odd_run.h"

/* These stand in for profiler/feed/linux/socket.c. The queries come once the replay has been sent, a few at a time. */
static struct lp_cursor hello, queries;
static size_t sends;

void lp_socket_wait(int socket, bool to_receive, bool to_send, uint64_t timeout) {
    (void)socket, (void)to_receive, (void)to_send, (void)timeout;
}

ptrdiff_t lp_socket_send(int socket, const void *bytes, size_t size) {
    (void)socket, (void)bytes;
    sends++;
    return (ptrdiff_t)size;
}

ptrdiff_t lp_socket_receive(int socket, void *bytes, size_t size) {
    (void)socket;
    struct lp_cursor *in = lp_cursor_left(&hello) ? &hello : &queries;
    if (in == &queries && sends < 2)
        return 0;
    struct lp_cursor part = lp_take_bytes(in, LP_MIN(LP_MIN(size, 100), lp_cursor_left(in)));
    memcpy(bytes, part.at, lp_cursor_left(&part));
    return lp_cursor_left(&part) ? (ptrdiff_t)lp_cursor_left(&part) : -1;
}

void lp_send_datagram(uint16_t port, const void *bytes, size_t size) {
    (void)port, (void)bytes, (void)size;
}

static void ignore(void *context, enum lp_tone tone, const char *message) {
    (void)context, (void)tone, (void)message;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const struct lp_symbol_options symbols;
    static const struct lp_feed_options options = {.to = UINT64_MAX, .symbols = &symbols};
    static struct lp_feed_source source = {&options, {ignore}, "odd", -1, .counting = PTHREAD_MUTEX_INITIALIZER};
    if (source.capture < 0) {
        source.capture = memfd_create("odd", 0);
        write_odd_run((struct odd_run){.events = 200}, source.capture);
    }
    if (size == 0)
        return 0;
    uint8_t greeting[12] = "TracyPrf";
    greeting[8] = lp_tracy_protocol(bytes[0] % LP_TRACY_VERSION_COUNT).of[LP_TRACY_NUMBER];
    hello = lp_cursor_over(greeting, sizeof greeting);
    queries = lp_cursor_over(bytes + 1, size - 1);
    sends = 0;
    struct lp_connection connection = {&source};
    lp_tracy_feed.serve(&connection);
    lp_connection_deinit(&connection);
    return 0;
}
