/* Tracy's main frames follow each other without a gap, so a pause would count as one. Later frames go to a set of their
 * own, in which each has a start and an end. */
#include "profiler/feed/tracy/replay.h"

enum mark {
    BOUNDARY,
    START,
    END
};

static void send_mark(struct lp_tracy_replay *replay, enum mark mark, uint64_t time) {
    lp_tracy_begin_variant(&replay->out, LP_TRACY_FRAME_MARK, (uint8_t)mark, 0);
    lp_tracy_put(&replay->out, lp_tracy_tick(&replay->out, time), 8);
    lp_tracy_put(&replay->out, replay->frames.later_set, 8);
}

void lp_tracy_mark_frame(struct lp_tracy_replay *replay) {
    struct lp_tracy_frames *frames = &replay->frames;
    if (!frames->later_set) {
        send_mark(replay, BOUNDARY, replay->now);
    } else if (frames->has_start) {
        send_mark(replay, START, frames->start);
        send_mark(replay, END, replay->now);
    }
    frames->has_start = true;
    frames->start = replay->now;
}

void lp_tracy_interrupt_frames(struct lp_tracy_replay *replay) {
    if (replay->frames.has_start)
        replay->frames.later_set = lp_tracy_key(&replay->names, LP_TRACY_KEY_OF_FRAMES, "After a pause");
    replay->frames.has_start = false;
}
