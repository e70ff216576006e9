#include "agent/linux/leaks/new_blocks.h"

#include "agent/linux/calls.h"
#include "agent/linux/leaks/requests.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "machine.h"
#include "stubs.h"
#include "system_call.h"

/* Other words stay, so that untouched pages do, and so does the pattern of MALLOC_PERTURB_. A word with a tag counts
 * only if the rest of it leads near the block. */
static void wipe_words(uintptr_t start, uintptr_t end) {
    const struct lp_range addresses = {1 << 16, (uintptr_t)1 << 48};
    const uintptr_t neighbourhood = 0x7fff00000000;
    for (uintptr_t *word = (uintptr_t *)start; (uintptr_t)(word + 1) <= end; word++)
        if (lp_range_has(addresses, lp_untagged(*word)) || (((*word ^ start) & neighbourhood) == 0 && *word >> 48))
            *word = 0;
}

/* To read a page that has never been used would cost a fault. */
static LP_OUT_OF_LINE void wipe_resident_pages(uintptr_t start, uintptr_t end) {
    uint8_t residents[256];
    for (uintptr_t page = start & -lp_page_size(); page < end;) {
        size_t count = lp_least((end - page - 1) / lp_page_size() + 1, sizeof residents);
        if (LP_CALL(mincore, page, count * lp_page_size(), residents) != 0)
            return;
        for (size_t i = 0; i < count; i++, page += lp_page_size())
            if (residents[i] & 1)
                wipe_words(page > start ? page : start, lp_least(page + lp_page_size(), end));
    }
}

static void wipe_old_pointers(uintptr_t block, size_t kept, size_t size) {
    enum {
        LARGE = 128 << 10
    };
    /* The word that is partly kept may end in the high bytes of an old pointer, which lead nowhere by themselves. */
    uintptr_t start = (block + kept + sizeof block - 1) & -sizeof block;
    (size - kept < LARGE ? wipe_words : wipe_resident_pages)(start, block + size);
}

/* Only the thread's own stack is known to have room for more than the allocator itself has used. */
static size_t depth_to_clear(void) {
    enum {
        SHALLOW = 256,
        DEEP = 512,
        MARGIN = 16 << 10
    };
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    bool has_room = lp_range_has(lp_self.home, sp) && sp - lp_self.home.start > MARGIN && !lp_self.shares_home;
    return has_room ? DEEP : SHALLOW;
}

/* A stack ends at the caller, and a suppression may name the function. That is told about once for each call site. */
static void name_callee(const char *function, uintptr_t return_address) {
    enum {
        BITS = 12
    };
    static _Atomic uint64_t told[1 << BITS];
    uint64_t era = lp_agent.image.start_ticks + LP_LOAD_RELAXED(&lp_agent.code_epoch);
    uint64_t key = lp_mix(lp_mix(era, (uintptr_t)function), return_address);
    if (LP_LIKELY(LP_LOAD_RELAXED(&told[key >> (64 - BITS)]) == key) || lp_agent_is_paused())
        return;
    lp_send_leak_note(LP_NOTE_CALLEE, lp_true_return_address(return_address), function);
    LP_STORE_RELAXED(&told[key >> (64 - BITS)], key);
}

void *lp_prepare_new_block(void *block, size_t kept, size_t size, const char *function, uintptr_t return_address) {
    name_callee(function, return_address);
    if (block && kept < size)
        wipe_old_pointers((uintptr_t)block, kept, size);
    return lp_clear_scratch(block, depth_to_clear());
}

static bool comes_from_allocator(const char *function) {
    return lp_next_object(function) == lp_next.allocator;
}

/* malloc_usable_size() misreads a block of any other library. */
static bool is_one_allocator(void) {
    static const char *const functions[] = {"calloc",   "realloc", "aligned_alloc",     "posix_memalign",
                                            "memalign", "valloc",  "malloc_usable_size"};
    for (size_t i = 0; i < LP_COUNT(functions); i++)
        if (!comes_from_allocator(functions[i]))
            return false;
    return true;
}

/* Only glibc's allocator, its debugging version and those in the table are asked. A library that wraps another may not
 * know the size of a block that it has handed out while starting. */
static bool can_ask_size(void) {
    enum {
        UNKNOWN,
        NO,
        IF_PATCHED,
        YES
    };
    static _Atomic uint8_t answer;
    if (LP_UNLIKELY(LP_LOAD_RELAXED(&answer) == UNKNOWN))
        answer = !is_one_allocator() ? NO : comes_from_allocator("mtrace") ? YES : IF_PATCHED;
    uint8_t known = LP_LOAD_RELAXED(&answer);
    return known == YES || (known == IF_PATCHED && lp_malloc_is_patched());
}

void *lp_prepare_malloc_block(void *block, size_t kept, size_t size, const char *function, uintptr_t return_address) {
    if (block && kept < size && can_ask_size())
        size = lp_next.malloc_usable_size(block);
    return lp_prepare_new_block(block, kept, size, function, return_address);
}

size_t lp_kept_by_realloc(void *block) {
    return !block ? 0 : can_ask_size() ? lp_next.malloc_usable_size(block) : SIZE_MAX;
}
