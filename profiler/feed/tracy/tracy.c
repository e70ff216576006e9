/* A connection from its hello to its end, and the announcements by which viewers discover the feed. */
#include "profiler/feed/tracy/tracy.h"

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "profiler/feed/socket.h"
#include "profiler/feed/subject.h"
#include "profiler/feed/tracy/replay.h"
#include "profiler/feed/viewing.h"

enum status {
    ACCEPTED = 1,
    WRONG_VERSION,
    NOT_AVAILABLE
};

enum {
    NAME_SIZE = 64,
    HOST_INFO_SIZE = 1024,
    SENDS_CODE = 4,
    HELLO_SECONDS = 3,
    NAP = 20 * LP_MILLISECOND,
    KEEP_ALIVE_INTERVAL = 100 * LP_MILLISECOND
};

static void send_status(struct lp_connection *connection, enum status status) {
    lp_connection_send(connection, &(uint8_t){(uint8_t)status}, 1);
}

static bool read_hello(struct lp_connection *connection, struct lp_tracy_protocol *ret) {
    struct {
        char word[8];
        uint32_t number;
    } hello;
    for (uint64_t start = lp_os_now(); !lp_connection_take(connection, &hello, sizeof hello);
         lp_connection_receive(connection, NAP))
        if (connection->has_ended || (lp_os_now() - start) / LP_SECOND >= HELLO_SECONDS)
            return false;
    if (memcmp(hello.word, "TracyPrf", sizeof hello.word) != 0)
        return false;
    for (unsigned i = 0; i < LP_TRACY_VERSION_COUNT; i++)
        if ((*ret = lp_tracy_protocol(i)).of[LP_TRACY_NUMBER] == hello.number)
            return true;
    char *versions = lp_tracy_list_versions();
    lp_feed_say(connection->source, LP_TONE_TROUBLE, "a viewer speaks Tracy's protocol %u, and limpet speaks %s",
                hello.number, versions);
    free(versions);
    send_status(connection, WRONG_VERSION);
    return false;
}

/* With room for its NUL. */
static void put_padded(struct lp_buffer *out, const char *text, size_t size) {
    size_t length = strnlen(text, size - 1);
    lp_buffer_put(out, text, length);
    for (; length < size; length++)
        lp_buffer_put_fixed(out, 0, 1);
}

static uint64_t usual_weight(const struct lp_recording *recording) {
    bool goes_by_ticks = recording->timers_used == LP_TIMER_USED_POSIX;
    return LP_MIN(LP_MAX(recording->sample_period, goes_by_ticks ? recording->tick : 0), LP_SECOND);
}

static void send_welcome(struct lp_tracy_replay *replay) {
    const struct lp_recording *recording = &replay->catalog.recording;
    bool sends_code = !replay->options->withholds_source;
    uint64_t started_at = recording->started_at / LP_SECOND + 1; /* Tracy takes only source files older than this */
    struct lp_buffer out = {0};
    lp_buffer_put_fixed(&out, ACCEPTED, 1);
    lp_buffer_put(&out, &(double){1}, sizeof(double)); /* nanoseconds in a tick */
    lp_buffer_put_fixed(&out, LP_TRACY_FIRST_TICK, 8);
    lp_buffer_put_fixed(&out, LP_TRACY_FIRST_TICK, 8); /* the end of start-up */
    lp_buffer_put_fixed(&out, 0, replay->out.protocol.of[LP_TRACY_WELCOME_DELAY_SIZE]);
    lp_buffer_put_fixed(&out, 1, 8); /* the clock's resolution */
    lp_buffer_put_fixed(&out, started_at - 1, 8);
    lp_buffer_put_fixed(&out, sends_code ? started_at : 0, 8);
    lp_buffer_put_fixed(&out, lp_tracy_process(replay)->pid, 8);
    lp_buffer_put_fixed(&out, usual_weight(recording), 8);
    lp_buffer_put_fixed(&out, sends_code ? SENDS_CODE : 0, 1);
    lp_buffer_put_fixed(&out,
                        recording->machine == LP_MACHINE_X86_64    ? 2
                        : recording->machine == LP_MACHINE_AARCH64 ? 4
                                                                   : 0,
                        1);
    put_padded(&out, "", 12 + 4); /* the processor's maker and model */
    put_padded(&out, lp_process_name(&replay->catalog, replay->last_process), NAME_SIZE);
    put_padded(&out, "Recorded by limpet\n", HOST_INFO_SIZE);
    lp_connection_send(replay->out.connection, out.bytes, out.size);
    lp_buffer_deinit(&out);
    replay->cpu.period = LP_MAX(usual_weight(recording), 1);
}

static void idle(struct lp_tracy_replay *replay, uint64_t *nudged_at) {
    lp_tracy_flush(&replay->out);
    if (lp_os_now() - *nudged_at >= KEEP_ALIVE_INTERVAL) {
        lp_tracy_keep_alive(&replay->out);
        *nudged_at = lp_os_now();
    }
    lp_tracy_answer_queries(replay);
    if (replay->out.size == 0)
        lp_connection_receive(replay->out.connection, NAP);
    lp_tracy_answer_queries(replay);
}

static void play(struct lp_tracy_replay *replay, struct lp_follower *follower) {
    struct lp_connection *connection = replay->out.connection;
    uint64_t nudged_at = 0;
    send_welcome(replay);
    lp_tracy_note_recording(replay);
    for (enum lp_follower_step step;
         !replay->is_over && !connection->has_ended && (step = lp_follower_step(follower)) != LP_FOLLOWER_ENDED;) {
        lp_connection_note_progress(connection);
        lp_tracy_note_warnings(replay);
        if (step == LP_FOLLOWER_WAITS)
            idle(replay, &nudged_at);
        else
            lp_connection_receive(connection, 0); /* a filter may leave nothing to send for long */
    }
    lp_tracy_replay_finish(replay);
    lp_tracy_flush(&replay->out);
    lp_connection_note_all_sent(connection);
    while (!connection->has_ended)
        idle(replay, &nudged_at);
    lp_tracy_answer_queries(replay);
}

static void replay_for(struct lp_tracy_replay *replay) {
    struct lp_connection *connection = replay->out.connection;
    struct lp_feed_source *source = connection->source;
    struct lp_viewing viewing = {connection, &replay->catalog, {{&replay->sink}, 1}};
    char *viewer = lp_format("Tracy %s", replay->out.protocol.release);
    if ((replay->process = lp_viewing_begin(&viewing, viewer))) {
        replay->last_process = lp_last_successor(&replay->catalog, &replay->options->selection, replay->process);
        play(replay, viewing.follower);
        lp_feed_say(source, LP_TONE_NEWS, "the viewer has %s", replay->is_satisfied ? "everything" : "left");
        source->satisfied_viewers += replay->is_satisfied;
    } else {
        send_status(connection, NOT_AVAILABLE);
    }
    free(viewer);
    replay->is_over = true;
    lp_viewing_end(&viewing);
}

static void serve(struct lp_connection *connection) {
    struct lp_tracy_protocol protocol;
    if (!read_hello(connection, &protocol))
        return;
    struct lp_tracy_replay *replay = lp_tracy_replay_create(connection, protocol);
    replay_for(replay);
    lp_tracy_replay_destroy(replay);
}

static void announce(const struct lp_feed_source *source, uint16_t port, int32_t seconds) {
    enum {
        FORMAT = 3
    };
    if (!source->options->announced_protocol)
        return;
    struct lp_buffer out = {0};
    lp_buffer_put_fixed(&out, FORMAT, 2);
    lp_buffer_put_fixed(&out, port, 2);
    lp_buffer_put_fixed(&out, source->options->announced_protocol, 4);
    lp_buffer_put_fixed(&out, 0, 8); /* no process is chosen until a viewer comes */
    lp_buffer_put_fixed(&out, (uint32_t)seconds, 4);
    put_padded(&out, lp_path_name(source->name), NAME_SIZE);
    lp_send_datagram(LP_TRACY_PORT, out.bytes, out.size);
    lp_buffer_deinit(&out);
}

const struct lp_feed_protocol lp_tracy_feed = {serve, announce, LP_VIEWERS_MAX};
