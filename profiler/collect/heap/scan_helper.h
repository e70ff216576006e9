/* Looks up for a scanning agent what it cannot find out by itself (wire/leaks.h).
 * Ownership: a zeroed one with `symbols` set is ready, and borrows those. Context: the collector's thread. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "symbolizer/symbolizer.h"
#include "wire/arena.h"

struct lp_frame;
struct lp_image;

/* Of a recording. The tests of a suite ask the same questions, so the answers are kept. */
struct lp_scan_helper {
    struct lp_symbol_options symbols;
    struct lp_binary *binary; /* the one that was needed last, or NULL */
    uint32_t module;
    struct lp_map arrays_of_frame;
    struct lp_map address_of_function; /* plus one */
};

void lp_scan_helper_deinit(struct lp_scan_helper *helper);

/* Whether the function of this frame, or one that is inlined there, matches one of the globs, which end in NULL. */
bool lp_frame_is_in(struct lp_image *image, const struct lp_frame *frame, const char *const *functions);

/* Each fills the mailbox in. */
void lp_answer_char_arrays(struct lp_image *image, struct lp_mailbox *mailbox, uint64_t pc);
void lp_answer_function(struct lp_image *image, struct lp_mailbox *mailbox, uint64_t module_start, const char *name);
void lp_answer_proc_file(struct lp_image *image, struct lp_mailbox *mailbox, uint64_t offset, const char *name);
