/* The scan for leaks. With the other threads parked, the agent fetches the live blocks in order of address, looks for
 * pointers to them, and names those that it has not reached. */
#pragma once

#include "wire/records.h"

struct lp_scanned_block {
    uint64_t address, size;
};

/* What the agent says in an LP_RECORD_LEAK_NOTE. */
enum lp_leak_note_kind {
    LP_NOTE_CALLEE,       /* the call that returns to `value` allocates through the function that `text` names */
    LP_NOTE_FORK_BEGINS,  /* `value` is the fork's number, which its child has in its identity */
    LP_NOTE_FORK_ENDS,    /* in the parent */
    LP_NOTE_IGNORE,       /* the block that `value` points into is no leak, and is a root */
    LP_NOTE_IGNORE_NEW,   /* whether that holds for each block that the thread allocates from now on */
    LP_NOTE_SUPPRESSIONS, /* a part of the program's own, and whether it is the last */
    LP_NOTE_TURNED_OFF,   /* the program wants no leak reported */
};

/* What it asks in an LP_RECORD_SCAN_REQUEST, whose `detail` is a serial number. The answer is in the slot's mailbox. */
enum lp_scan_request_kind {
    /* The blocks from number `value` on: first the live ones, with those that a forked child has inherited. The rest,
     * which the mailbox counts as freed, are ranges in which no unknown block can be; and last, with a size of 0,
     * pointers to the blocks that are to be ignored. */
    LP_REQUEST_BLOCKS,
    LP_REQUEST_PROC_FILE,   /* the file that `text` names in the process's folder, from offset `value` on */
    LP_REQUEST_CHAR_ARRAYS, /* those of the frame whose pc is `value` */
    LP_REQUEST_FUNCTION,    /* the address, or 0, of the function `text` in the module that starts at `value` */
    /* The listed blocks that oneTBB's containers may have, from number `value` on. Those keep a segment's address less
     * its size, and the blocks are in order of that. */
    LP_REQUEST_SEGMENTS,
};

struct lp_leak_record {
    struct lp_record record;
    uint64_t kind, value;
    char text[]; /* without a NUL */
};

enum {
    LP_LEAK_TEXT_MAX = 16 * 1024,
    LP_PROC_NAME_MAX = 40,
    LP_CHAR_ARRAYS_MAX = 32
};

/* The mailbox's flags. */
enum {
    LP_BLOCKS_ARE_NOT_ALL = 1, /* the heap has others, as after an attach, and those may point to these */
    LP_FILE_IS_UNREADABLE = 2,
    LP_BLOCKS_HAVE_SEGMENTS = 4
};

enum lp_frame_base {
    LP_BASE_CFA,
    LP_BASE_SP,
    LP_BASE_FP,
    LP_BASE_COUNT
};

struct lp_char_array {
    uint64_t base; /* enum lp_frame_base */
    int64_t offset;
    uint64_t size;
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
