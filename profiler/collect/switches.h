/* When each thread was on which CPU. Ownership: a zeroed one records nothing. Context: the collector's thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

struct lp_image;
struct lp_tree;

struct lp_switch {
    uint64_t time; /* as lp_os_now() gives it */
    uint32_t pid, tid;
    enum {
        LP_SWITCH_IN,
        LP_SWITCH_OUT,
        LP_SWITCH_PREEMPTED,
        LP_SWITCH_LOST
    } kind;
};

struct lp_cpu_switches {
    struct lp_switch_ring *ring;
    uint32_t cpu;
    struct lp_switch running; /* its pid is 0 if none of the program's threads is */
};

struct lp_switches {
    LP_VECTOR(struct lp_cpu_switches) cpus;
};

/* Follows the process, which must have one thread, and all that it starts. */
struct lp_error *lp_switches_init(struct lp_switches *switches, uint32_t pid);
void lp_switches_deinit(struct lp_switches *switches);

/* The oldest record that has not been skipped; false if there is none. */
bool lp_switch_ring_peek(struct lp_switch_ring *ring, struct lp_switch *ret);
void lp_switch_ring_skip(struct lp_switch_ring *ring);

/* Emits the runs that have ended by `watermark`, up to which the images have been drained. Returns how many records it
 * read. */
uint64_t lp_switches_drain(struct lp_tree *tree, uint64_t watermark);

/* Also ends the image's runs that are going on. pre: the outlet is switched to it, and it stays so. */
void lp_switches_end_image(struct lp_tree *tree, struct lp_image *image);
