#include "agent/linux/area_memory.h"

#include <sys/mman.h>

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/process.h"
#include "system_call.h"

/* Both are multiples of every page size. The stack cache's entries come last in an area. */
enum {
    GRAIN = 64 * 1024,
    FULL_SIZE = (sizeof(struct lp_area) + GRAIN - 1) / GRAIN * GRAIN,
    SHRUNK_SIZE = (offsetof(struct lp_area, thread.hook_stacks.cache.words) + GRAIN - 1) / GRAIN * GRAIN,
    GROUPS_MAX = 15
};
_Static_assert(sizeof(struct lp_area) - offsetof(struct lp_area, thread.hook_stacks.cache) -
                       sizeof(struct lp_stack_cache) <
                   _Alignof(struct lp_area),
               "something follows the stack cache");
_Static_assert(1 << (GROUPS_MAX - 1) == LP_SLOTS_MAX, "the groups must have an area for each slot");

/* The first area of each. Below that are the group's signal stacks, and below those a guard page. */
static _Atomic(uint8_t *) groups[GROUPS_MAX];
static _Atomic size_t count;

static size_t group_of(size_t index) {
    return index ? (size_t)(64 - __builtin_clzll(index)) : 0;
}

static size_t first_in(size_t group) {
    return group ? (size_t)1 << (group - 1) : 0;
}

static size_t length_of(size_t group) {
    return group ? first_in(group) : 1;
}

static size_t room_below_areas(size_t group) {
    return lp_page_size() + length_of(group) * LP_SIGNAL_STACK_SIZE;
}

static void unmap_group(uint8_t *areas, size_t group) {
    LP_CALL(munmap, areas - room_below_areas(group), room_below_areas(group) + length_of(group) * FULL_SIZE);
}

static uint8_t *map_group(size_t group) {
    size_t areas_size = length_of(group) * FULL_SIZE, size = room_below_areas(group) + areas_size;
    uint8_t *guard = lp_map_unlocked(size, PROT_NONE, MAP_STACK | MAP_NORESERVE);
    if (!guard)
        return NULL;
    uint8_t *areas = guard + room_below_areas(group);
    LP_CALL(madvise, guard, size, MADV_NOHUGEPAGE);
    if (LP_CALL(mprotect, guard + lp_page_size(), size - lp_page_size(), PROT_READ | PROT_WRITE) == 0 &&
        lp_wipe_on_fork(areas, areas_size))
        return areas;
    unmap_group(areas, group);
    return NULL;
}

/* Under a limit on memory, what the agent takes is lost to the program. So it keeps to a small share. */
static bool can_afford(size_t area_count) {
    enum {
        SHARE = 16
    };
    size_t private_size = LP_SIGNAL_STACK_SIZE + FULL_SIZE;
    return area_count == 1 || (area_count * private_size <= lp_limit_on(RLIMIT_DATA) / SHARE &&
                               area_count * (private_size + LP_SLOT_SIZE) <= lp_limit_on(RLIMIT_AS) / SHARE);
}

static bool provide_group(size_t group) {
    if (groups[group])
        return true;
    uint8_t *areas = can_afford(first_in(group) + length_of(group)) ? map_group(group) : NULL, *none = NULL;
    if (areas && !atomic_compare_exchange_strong(&groups[group], &none, areas))
        unmap_group(areas, group);
    return groups[group];
}

bool lp_area_add(void) {
    size_t index = count;
    if (index == LP_SLOTS_MAX || lp_agent.is_short_of_memory || !provide_group(group_of(index)))
        return false;
    atomic_compare_exchange_strong(&count, &index, index + 1); /* or another thread has added it */
    return true;
}

static struct lp_area *area_number(size_t index) {
    size_t group = group_of(index);
    return (struct lp_area *)(groups[group] + (index - first_in(group)) * FULL_SIZE);
}

struct lp_area *lp_area_at(size_t index) {
    return index < count ? area_number(index) : NULL;
}

size_t lp_area_count(void) {
    return count;
}

size_t lp_area_size(void) {
    return lp_agent.is_short_of_memory ? SHRUNK_SIZE : FULL_SIZE;
}

/* The group whose areas span the address, or GROUPS_MAX. The program may have mapped something into a shrunk one. */
static size_t find_group(uintptr_t address) {
    for (size_t group = 0; group < GROUPS_MAX && groups[group]; group++) {
        uintptr_t offset = address - (uintptr_t)groups[group];
        if (offset < length_of(group) * FULL_SIZE && offset % FULL_SIZE < lp_area_size())
            return group;
    }
    return GROUPS_MAX;
}

void *lp_area_signal_stack(const struct lp_area *area) {
    uint8_t *areas = groups[find_group((uintptr_t)area)];
    return areas - ((size_t)((const uint8_t *)area - areas) / FULL_SIZE + 1) * LP_SIGNAL_STACK_SIZE;
}

bool lp_is_area_memory(uintptr_t address) {
    for (size_t group = 0; group < GROUPS_MAX && groups[group]; group++)
        if ((uintptr_t)groups[group] - address <= room_below_areas(group))
            return true;
    return find_group(address) < GROUPS_MAX;
}

void lp_area_shrink(struct lp_area *area) {
    LP_CALL(munmap, (uint8_t *)area + SHRUNK_SIZE, FULL_SIZE - SHRUNK_SIZE);
}

void lp_area_shrink_spares(size_t first) {
    for (size_t index = first; index < LP_SLOTS_MAX && groups[group_of(index)]; index++)
        lp_area_shrink(area_number(index));
}
