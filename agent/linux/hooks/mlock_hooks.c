/* mlockall() would count the agent's memory against the program's limit, and fill all of it in. So the program's own
 * mappings are locked one by one. */
#include "agent/linux/area_memory.h"
#include "agent/linux/calls.h"
#include "agent/linux/mappings.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"
#include "agent/thread.h"
#include "system_call.h"

struct locking {
    struct lp_range agent; /* the library */
    int flags;
    uint64_t size; /* of the program's mappings */
};

static struct lp_range agent_library(void) {
    struct lp_module module = {0};
    lp_module_at((uintptr_t)agent_library, &module);
    return (struct lp_range){module.range.start, (module.range.end + lp_page_size() - 1) & -lp_page_size()};
}

/* The kernel may have joined a mapping of the program's to the end of the agent's data. */
static struct lp_range programs_part(const struct lp_mapping *mapping, const struct locking *locking) {
    struct lp_range range = mapping->range;
    if (lp_mapping_is_arena(mapping) || lp_is_area_memory(range.start) || lp_mapping_is_named(mapping, "[vsyscall]"))
        range.start = range.end;
    else if (lp_range_has(locking->agent, range.start))
        range.start = lp_least(locking->agent.end, range.end);
    return range;
}

static void add_size(const struct lp_mapping *mapping, void *context) {
    struct locking *locking = context;
    struct lp_range part = programs_part(mapping, locking);
    locking->size += part.end - part.start;
}

/* As mlockall() does, it passes over memory that cannot be filled in. */
static void lock_programs_part(const struct lp_mapping *mapping, void *context) {
    const struct locking *locking = context;
    struct lp_range part = programs_part(mapping, locking);
    if (part.start > mapping->range.start)
        LP_CALL(munlock, mapping->range.start, part.start - mapping->range.start);
    if (part.start < part.end && locking->flags & MCL_ONFAULT)
        LP_CALL(mlock2, part.start, part.end - part.start, MLOCK_ONFAULT);
    else if (part.start < part.end)
        LP_CALL(mlock, part.start, part.end - part.start);
}

static bool may_lock_singly(void) {
    return LP_CALL(mlock, NULL, 0) != -EPERM && LP_CALL(munlock, NULL, 0) != -EPERM;
}

LP_EXPORT int mlockall(int flags) {
    lp_agent_catch_up();
    if (!lp_agent.arena || !(flags & MCL_CURRENT) || !may_lock_singly())
        return lp_next.mlockall(flags);
    struct locking locking = {.agent = agent_library(), .flags = flags};
    if (!lp_each_mapping(add_size, &locking))
        return lp_next.mlockall(flags);

    /* This fills nothing in, and lets the kernel judge the flags and the privileges. */
    int errno_before = errno;
    bool is_refused = lp_next.mlockall(flags | MCL_ONFAULT) != 0;
    if (is_refused && (errno != ENOMEM || locking.size > lp_limit_on(RLIMIT_MEMLOCK)))
        return -1;
    errno = errno_before;
    if (flags & MCL_FUTURE)
        LP_CALL(mlockall, flags & ~MCL_CURRENT);
    else if (is_refused) /* the call would have ended an earlier MCL_FUTURE */
        LP_CALL(munlockall);
    lp_each_mapping(lock_programs_part, &locking);
    return 0;
}
