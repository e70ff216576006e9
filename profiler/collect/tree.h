/* The images that are running: takes in those that agents announce, works out whose children they are, and ends them.
 * Ownership: borrows the station and the collection. Context: the collector's thread. */
#pragma once

#include "profiler/collect/image.h"
#include "profiler/collect/station.h"
#include "profiler/collect/switches.h"

struct lp_tree {
    struct lp_station *station;
    struct lp_collection *collection;
    LP_VECTOR(struct lp_image *) images; /* parents before their children */
    struct lp_map image_of_id, image_of_pid;
    struct lp_map process_of_id, process_of_pid; /* these two outlast the images */
    LP_VECTOR(uint32_t) executed;                /* the processes that began by exec */
    uint64_t slots_in_use[LP_SLOTS_MAX / 64];
    LP_VECTOR(uint32_t) unsupported; /* the slots of agents that cannot record, and have yet to name their program */
    uint32_t announcements_seen;
    struct lp_switches switches;
};

/* Takes in the slots that have been announced. */
void lp_tree_adopt(struct lp_tree *tree);

/* Reads every ring up to `watermark`, and returns how many records that was. */
uint64_t lp_tree_drain(struct lp_tree *tree, uint64_t watermark);

void lp_tree_end_process(struct lp_tree *tree, struct lp_process_end end);

/* Reads the CPU time and the RSS of each process. The next drain reports them. */
void lp_tree_measure(struct lp_tree *tree, bool even_if_idle);

/* Ends the images that are left as still running, and releases the tree. */
void lp_tree_finish(struct lp_tree *tree);
