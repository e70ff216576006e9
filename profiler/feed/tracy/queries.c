/* What a viewer asks. Each query gets one answer, in order; for what was never announced, that says nothing. */
#include "profiler/feed/tracy/replay.h"

/* The numbers of the others differ between versions. */
enum query {
    TERMINATE,
    STRING,
    THREAD_NAME,
    SOURCE_LOCATION,
    PLOT_NAME,
    FRAME_NAME,
    PARAMETER,
    FIBER_NAME,
    SYMBOL = 11,
    CODE,
    SOURCE,
    NEW_BUFFER,
    BUFFER_PART
};

enum {
    QUERY_SIZE = 13,
    PATH_SIZE_MAX = 8192
};

static void answer_thread_name(struct lp_tracy_replay *replay, enum lp_tracy_row event, uint64_t thread) {
    char *name = lp_tracy_thread_name(replay, thread);
    lp_tracy_send_keyed_text(&replay->out, event, thread, name);
    free(name);
}

/* The last buffer before a query for source is the file's path. */
static void fill_buffer(struct lp_tracy_replay *replay, uint8_t type, struct lp_cursor bytes) {
    struct lp_buffer *path = &replay->names.wanted_source;
    if (type == NEW_BUFFER)
        path->size = 0;
    else if (path->size < PATH_SIZE_MAX)
        lp_buffer_put(path, bytes.at, lp_cursor_left(&bytes));
    lp_tracy_begin(&replay->out, LP_TRACY_ACK, 0);
}

static bool answer_renumbered(struct lp_tracy_replay *replay, uint8_t type, uint64_t key) {
    const uint8_t *numbers = replay->out.protocol.of;
    if (type == numbers[LP_TRACY_QUERY_FRAME]) {
        lp_tracy_answer_frame(replay, key);
    } else if (type == numbers[LP_TRACY_QUERY_EXTERNAL_NAME]) {
        answer_thread_name(replay, LP_TRACY_EXTERNAL_THREAD_NAME, key);
        lp_tracy_send_keyed_text(&replay->out, LP_TRACY_EXTERNAL_NAME, key,
                                 lp_process_name(&replay->catalog, replay->last_process));
    } else {
        return false;
    }
    return true;
}

/* False if the connection is to end. */
static bool answer(struct lp_tracy_replay *replay, struct lp_cursor in) {
    static const enum lp_tracy_row texts[] = {[STRING] = LP_TRACY_STRING,
                                              [PLOT_NAME] = LP_TRACY_PLOT_NAME,
                                              [FRAME_NAME] = LP_TRACY_FRAME_NAME,
                                              [FIBER_NAME] = LP_TRACY_FIBER_NAME};
    uint8_t type = (uint8_t)lp_take_fixed(&in, 1);
    struct lp_cursor bytes = in;
    uint64_t key = lp_take_fixed(&in, 8);
    switch (type) {
    case TERMINATE:
        replay->is_satisfied = replay->has_finished;
        return false;
    case STRING:
    case PLOT_NAME:
    case FRAME_NAME:
    case FIBER_NAME:
        lp_tracy_send_keyed_text(&replay->out, texts[type], key, lp_tracy_text(&replay->names, key));
        break;
    case THREAD_NAME:
        answer_thread_name(replay, LP_TRACY_THREAD_NAME, key);
        break;
    case SOURCE_LOCATION:
        lp_tracy_answer_location(replay, key);
        break;
    case PARAMETER:
        lp_tracy_begin(&replay->out, LP_TRACY_ACK, 0);
        break;
    case SYMBOL:
        lp_tracy_answer_symbol(replay, key);
        break;
    case CODE:
        lp_tracy_answer_code(replay, key, (uint32_t)lp_take_fixed(&in, 4));
        break;
    case SOURCE:
        lp_tracy_answer_source(replay, key);
        break;
    case NEW_BUFFER:
    case BUFFER_PART:
        fill_buffer(replay, type, bytes);
        break;
    default:
        return answer_renumbered(replay, type, key);
    }
    return true;
}

void lp_tracy_answer_queries(struct lp_tracy_replay *replay) {
    uint8_t query[QUERY_SIZE];
    while (!replay->has_been_left && lp_connection_take(replay->out.connection, query, sizeof query))
        replay->has_been_left = !answer(replay, lp_cursor_over(query, sizeof query));
    replay->out.connection->has_ended |= replay->has_been_left;
}
