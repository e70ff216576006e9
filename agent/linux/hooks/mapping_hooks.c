/* The anonymous memory that the program takes for itself. What its allocator takes is counted as the heap's blocks. */
#include <errno.h>
#include <stdarg.h>

#include "agent/linux/calls.h"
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
    return lp_next.allocator != lp_next.libc && !lp_malloc_is_patched() && lp_module_at(pc, &caller) &&
           caller.object == lp_next.allocator;
}

/* Until there is a reservation, mprotect() changes nothing that is recorded. */
static _Atomic bool has_reserved;

static size_t in_whole_pages(size_t size) {
    return (size + lp_page_size() - 1) & -lp_page_size();
}

static void put(struct lp_ring *ring, enum lp_mapping_change change, struct lp_mapping_record contents) {
    struct lp_mapping_record *mapping = lp_ring_begin(ring, LP_RECORD_MAPPING, sizeof *mapping, change);
    if (!mapping)
        return;
    contents.record = mapping->record;
    *mapping = contents;
    lp_ring_end(ring, &mapping->record);
}

static void record_change(enum lp_mapping_change change, const void *address, size_t size, bool is_new_and_private,
                          uintptr_t frame) {
    struct lp_ring *ring = lp_visit_begin();
    if (!ring)
        return;
    if (lp_self.thread->records_heap && !is_allocators(frame)) {
        struct lp_mapping_record mapping = {.address = (uintptr_t)address, .size = in_whole_pages(size)};
        if (is_new_and_private)
            mapping.caller = lp_word_at(frame + LP_FRAME_RETURN_ADDRESS);
        if (lp_agent_is_paused() && (change == LP_MAPPING_ADDED || change == LP_MAPPING_MOVED))
            change = change == LP_MAPPING_ADDED ? LP_MAPPING_REMOVED : LP_MAPPING_MOVED_AWAY;
        if (change == LP_MAPPING_ADDED || change == LP_MAPPING_MOVED || change == LP_MAPPING_COMMITTED)
            mapping.stack = lp_stack_of_hook(&lp_self.thread->hook_stacks, ring, frame);
        put(ring, change, mapping);
    }
    lp_visit_end();
}

static LP_ALWAYS_INLINE void record(enum lp_mapping_change change, const void *address, size_t size, uintptr_t frame) {
    record_change(change, address, size, change == LP_MAPPING_OF_BREAK, frame);
}

/* An allocator that asks for this has free memory which is resident though no block has ever been there. */
static void record_populated(const void *address, size_t size) {
    uint8_t activity;
    struct lp_ring *ring = lp_visit_begin_anywhere(&activity);
    if (!ring)
        return;
    if (lp_self.thread->records_heap)
        put(ring, LP_MAPPING_OF_ALLOCATOR, (struct lp_mapping_record){.address = (uintptr_t)address, .size = size});
    lp_set_activity(activity);
}

/* Address space that is merely reserved is no memory. */
static LP_ALWAYS_INLINE void *map(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    void *memory = LP_NEXT(mmap)(hint, size, protection, flags, fd, offset);
    if (memory == MAP_FAILED && errno == ENOMEM && lp_give_way(size))
        memory = lp_next.mmap(hint, size, protection, flags, fd, offset);
    if (memory == MAP_FAILED)
        return memory;
    if (!(flags & MAP_FIXED) && is_allocators(LP_OWN_FRAME()))
        lp_note_allocator_memory((struct lp_range){(uintptr_t)memory, (uintptr_t)memory + size});
    enum lp_mapping_change change = !(flags & MAP_ANONYMOUS)  ? LP_MAPPING_OF_FILE
                                    : protection == PROT_NONE ? LP_MAPPING_RESERVED
                                                              : LP_MAPPING_ADDED;
    if (change == LP_MAPPING_RESERVED)
        has_reserved = true;
    record_change(change, memory, size, flags & MAP_ANONYMOUS && !(flags & MAP_SHARED), LP_OWN_FRAME());
    if (change == LP_MAPPING_ADDED && flags & MAP_POPULATE)
        record_populated(memory, size);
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

LP_EXPORT int mprotect(void *memory, size_t size, int protection) {
    int result = LP_NEXT(mprotect)(memory, size, protection);
    if (result == 0 && has_reserved)
        record(protection == PROT_NONE ? LP_MAPPING_DECOMMITTED : LP_MAPPING_COMMITTED, memory, size, LP_OWN_FRAME());
    return result;
}

/* It counts towards the peak RSS, and may be gone before the collector has seen it. */
LP_EXPORT void *shmat(int id, const void *hint, int flags) {
    void *memory = LP_NEXT(shmat)(id, hint, flags);
    struct shmid_ds segment = {0};
    if (memory != (void *)-1 && lp_agent_is_recording() && LP_CALL(shmctl, id, IPC_STAT, &segment) == 0)
        record(LP_MAPPING_OF_FILE, memory, segment.shm_segsz, LP_OWN_FRAME());
    return memory;
}

static LP_ALWAYS_INLINE void *move_break(void *(*next)(intptr_t), intptr_t change) {
    void *old = next(change);
    if (old != (void *)-1 && change != 0 && !is_allocators(LP_OWN_FRAME()))
        lp_note_own_break((uintptr_t)old, (uintptr_t)old + (uintptr_t)change);
    if (old != (void *)-1 && change > 0)
        record(LP_MAPPING_OF_BREAK, old, (size_t)change, LP_OWN_FRAME());
    return old;
}

/* libc's malloc moves the break without passing these three. */
LP_EXPORT void *sbrk(intptr_t change) {
    return move_break(LP_NEXT(sbrk), change);
}

/* gperftools has an sbrk() of its own, which calls this. */
LP_EXPORT void *__sbrk(intptr_t change) {
    return move_break(LP_NEXT(__sbrk), change);
}

LP_EXPORT int brk(void *end) {
    void *old = LP_NEXT(sbrk)(0);
    int result = lp_next.brk(end);
    if (result == 0 && !is_allocators(LP_OWN_FRAME()))
        lp_note_own_break((uintptr_t)old, (uintptr_t)lp_next.sbrk(0));
    if (result == 0 && (uintptr_t)end > (uintptr_t)old)
        record(LP_MAPPING_OF_BREAK, old, (uintptr_t)end - (uintptr_t)old, LP_OWN_FRAME());
    return result;
}
