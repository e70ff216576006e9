/* The anonymous memory that the program takes for itself. What its allocator takes is counted as the heap's blocks. */
#include <errno.h>
#include <stdarg.h>

#include "agent/linux/give_way.h"
#include "agent/linux/leaks/roots.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "agent/thread.h"
#include "system_call.h"

/* An allocator also maps memory outside malloc: while it starts, and from threads of its own. */
static bool is_allocators(uintptr_t frame) {
    struct lp_module caller;
    uintptr_t pc = lp_word_at(frame + LP_FRAME_RETURN_ADDRESS);
    if (lp_self.is_in_patched_allocator || lp_is_in_allocator_library(pc))
        return true;
    return lp_next.allocator != lp_next.libc && !lp_records_itself(lp_next.malloc) && lp_module_at(pc, &caller) &&
           caller.object == lp_next.allocator;
}

static void record(enum lp_mapping_change change, const void *address, size_t size, uintptr_t frame) {
    struct lp_ring *ring = lp_visit_begin();
    if (!ring)
        return;
    if (lp_self.thread->records_heap && !is_allocators(frame)) {
        if (lp_agent_is_paused() && (change == LP_MAPPING_ADDED || change == LP_MAPPING_MOVED))
            change = change == LP_MAPPING_ADDED ? LP_MAPPING_REMOVED : LP_MAPPING_MOVED_AWAY;
        bool needs_stack = change == LP_MAPPING_ADDED || change == LP_MAPPING_MOVED;
        uint16_t stack = needs_stack ? lp_stack_of_hook(&lp_self.thread->hook_stacks, ring, frame) : 0;
        struct lp_mapping_record *mapping = lp_ring_begin(ring, LP_RECORD_MAPPING, sizeof *mapping, change);
        if (mapping) {
            size = (size + lp_page_size() - 1) & -lp_page_size();
            *mapping = (struct lp_mapping_record){mapping->record, (uintptr_t)address, size, stack};
            lp_ring_end(ring, &mapping->record);
        }
    }
    lp_visit_end();
}

/* Address space that is merely reserved is no memory. */
static LP_ALWAYS_INLINE void *map(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    void *memory = LP_NEXT(mmap)(hint, size, protection, flags, fd, offset);
    if (memory == MAP_FAILED && errno == ENOMEM && lp_give_way(size))
        memory = lp_next.mmap(hint, size, protection, flags, fd, offset);
    if (memory != MAP_FAILED && !(flags & MAP_FIXED) && is_allocators(LP_OWN_FRAME()))
        lp_note_allocator_memory((struct lp_range){(uintptr_t)memory, (uintptr_t)memory + size});
    bool counts = flags & MAP_ANONYMOUS && protection != PROT_NONE;
    if (memory != MAP_FAILED && (counts || flags & MAP_FIXED))
        record(counts ? LP_MAPPING_ADDED : LP_MAPPING_REMOVED, memory, size, LP_OWN_FRAME());
    return memory;
}

/* The build makes the name `mmap` stand for mmap64. */
void *small_file_mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset) __asm__("mmap");
LP_EXPORT void *small_file_mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    return map(hint, size, protection, flags, fd, offset);
}

LP_EXPORT void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    return map(hint, size, protection, flags, fd, offset);
}

LP_EXPORT int munmap(void *memory, size_t size) {
    if (lp_agent.settings.scans_leaks || is_allocators(LP_OWN_FRAME()))
        lp_forget_allocator_memory((struct lp_range){(uintptr_t)memory, (uintptr_t)memory + size});
    if ((uintptr_t)memory % lp_page_size() == 0)
        record(LP_MAPPING_REMOVED, memory, size, LP_OWN_FRAME());
    return LP_NEXT(munmap)(memory, size);
}

LP_EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    va_list list;
    va_start(list, flags);
    void *hint = va_arg(list, void *);
    va_end(list);
    record(LP_MAPPING_MOVING, old, flags & MREMAP_DONTUNMAP ? 0 : old_size, LP_OWN_FRAME());
    void *memory = LP_NEXT(mremap)(old, old_size, size, flags, hint);
    if (memory != MAP_FAILED)
        record(LP_MAPPING_MOVED, memory, size, LP_OWN_FRAME());
    return memory;
}

/* libc's malloc moves the break without passing these two. */
LP_EXPORT void *sbrk(intptr_t change) {
    void *old = LP_NEXT(sbrk)(change);
    if (old != (void *)-1 && change != 0 && !is_allocators(LP_OWN_FRAME()))
        lp_note_own_break((uintptr_t)old, (uintptr_t)old + (uintptr_t)change);
    return old;
}

LP_EXPORT int brk(void *end) {
    void *old = LP_NEXT(sbrk)(0);
    int result = lp_next.brk(end);
    if (result == 0 && !is_allocators(LP_OWN_FRAME()))
        lp_note_own_break((uintptr_t)old, (uintptr_t)lp_next.sbrk(0));
    return result;
}
