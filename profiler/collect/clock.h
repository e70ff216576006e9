/* Turns the agents' ticks into nanoseconds since the recording began. Context: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct lp_clock {
    bool uses_cycle_counter;
    uint64_t first_ticks, first_time; /* as the two clocks read at the start */
    uint64_t anchor_ticks, anchor_time;
    uint64_t scale; /* nanoseconds in 2^32 ticks, from the anchor on */
};

void lp_clock_init(struct lp_clock *clock, bool uses_cycle_counter);

/* Moves the start to these ticks of an agent's, if they are in the past. Earlier times lose their meaning.
 * Returns by how many nanoseconds it has moved. */
uint64_t lp_clock_restart_at(struct lp_clock *clock, uint64_t agent_ticks);

/* Ticks since the start. Later reads of memory come after it. */
uint64_t lp_clock_now(const struct lp_clock *clock);

/* Measures the counter's rate anew when that is due, and keeps the times continuous. Call it before converting. */
void lp_clock_adjust(struct lp_clock *clock);

/* Ticks since the start, from a record's stamp. */
static inline uint64_t lp_clock_ticks_of(const struct lp_clock *clock, uint64_t stamp) {
    return (stamp - (clock->first_ticks << 8)) >> 8;
}

static inline uint64_t lp_clock_duration(const struct lp_clock *clock, uint64_t ticks) {
    return (uint64_t)((unsigned __int128)ticks * clock->scale >> 32);
}

/* The time of these ticks, or `least` if that is later. */
static inline uint64_t lp_clock_time_after(const struct lp_clock *clock, uint64_t ticks, uint64_t least) {
    int64_t time = (int64_t)clock->anchor_time +
                   (int64_t)((__int128)(int64_t)(ticks - clock->anchor_ticks) * (int64_t)clock->scale >> 32);
    return time > (int64_t)least ? (uint64_t)time : least;
}

static inline uint64_t lp_clock_time(const struct lp_clock *clock, uint64_t ticks) {
    return lp_clock_time_after(clock, ticks, 0);
}
