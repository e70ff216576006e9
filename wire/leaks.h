/* The scan for leaks. With the other threads parked, the agent fetches the live blocks in order of address, looks for
 * pointers to them, and names those that it has not reached. */
#pragma once

#include "wire/records.h"

struct lp_scanned_block {
    uint64_t address, size;
};

/* For a part of the blocks in the slot's mailbox: first the live ones, and then in a forked child the ranges in which
 * it has freed blocks of its own. No inherited block can be in those. `detail` is a serial number. */
struct lp_blocks_request_record {
    struct lp_record record;
    uint64_t first;
};

enum lp_blocks_flag {
    LP_BLOCKS_ARE_NOT_ALL = 1 /* the heap has others, as after a fork, and those may point to these */
};

struct lp_lost_block {
    uint32_t index;
    uint32_t leader; /* the lost block that it can be reached from, or itself */
};

struct lp_lost_blocks_record {
    struct lp_record record;
    struct lp_lost_block blocks[];
};

/* The `detail` of LP_RECORD_SCAN_END. Stored in captures, so the order is fixed. */
enum lp_scan_result {
    LP_SCAN_NOT_TRIED,
    LP_SCAN_DONE,
    LP_SCAN_NO_PROC,
    LP_SCAN_NO_MEMORY,
    LP_SCAN_RESTLESS_THREAD,
    LP_SCAN_OWN_ALLOCATOR,
    LP_SCAN_MISSED_FREES, /* so a block that is gone could pass for lost */
    LP_SCAN_RESULT_COUNT
};
