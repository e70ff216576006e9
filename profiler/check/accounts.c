#include "profiler/check/accounts.h"

#include "base/memory.h"
#include "profiler/analysis/heap_tally.h"

struct open_zone {
    uint32_t zone, stack;
    uint64_t start;
    uint32_t test;      /* the outermost zone that is one, among this and those around it; or 0 */
    uint32_t forbidder; /* the innermost that must not allocate, or 0 */
};

/* A thread, or one of the process's coroutines. */
typedef LP_VECTOR(struct open_zone) track;

struct account {
    uint32_t test;
    struct lp_heap_tally heap;
    uint64_t mapped_bytes, peak_with_mappings;
    struct lp_map heap_of_test, test_of_block; /* for the zones that are tests */
    struct lp_map track_of_fiber, fiber_of_thread;
    uint64_t running_count, running_sum; /* of those tests */
};

static void *entry_of(struct lp_map *map, uint64_t key, size_t size) {
    void *entry = lp_map_get_pointer(map, key);
    if (!entry)
        lp_map_put_pointer(map, key, entry = lp_allocate(1, size));
    return entry;
}

static track *track_of(struct account *account, uint32_t thread) {
    uint32_t fiber = (uint32_t)lp_map_get(&account->fiber_of_thread, thread);
    return entry_of(&account->track_of_fiber, lp_track_key(thread, fiber), sizeof(track));
}

static struct open_zone innermost(const track *open) {
    return open->count ? open->items[open->count - 1] : (struct open_zone){0};
}

/* What a worker thread does belongs to the zone that is running, if only one is. */
static uint32_t test_at(const struct account *account, struct open_zone around) {
    return around.test ? around.test : account->running_count == 1 ? (uint32_t)account->running_sum : account->test;
}

static unsigned meet_zone(struct lp_accounts *accounts, uint32_t zone) {
    struct lp_suite *suite = accounts->suite;
    LP_VECTOR_EXTEND(&suite->zone_has_run, suite->catalog->zones.count);
    LP_VECTOR_EXTEND(&accounts->roles_of_zone, suite->catalog->zones.count);
    uint8_t *roles = &accounts->roles_of_zone.items[zone];
    if (!suite->zone_has_run.items[zone])
        LP_VECTOR_EACH (gate, &accounts->gates->zones)
            if (lp_gate_has_zone(accounts->gates, gate, suite->catalog, zone))
                *roles |= (uint8_t)gate->role;
    suite->zone_has_run.items[zone] = true;
    return *roles;
}

/* The zone as it would be if it began now. A zone that a gate names as well leaves the process a test too. */
static struct open_zone enter(struct lp_accounts *accounts, struct account *account, uint32_t zone,
                              struct open_zone around) {
    unsigned roles = meet_zone(accounts, zone);
    struct open_zone entered = {zone, .test = around.test, roles & LP_ZONE_MUST_NOT_ALLOCATE ? zone : around.forbidder};
    if (!entered.test && roles & LP_ZONE_IS_TEST) {
        entered.test = lp_suite_zone_test(accounts->suite, account->test, zone);
        accounts->suite->tests.items[account->test].is_split |= roles == LP_ZONE_IS_TEST;
    }
    return entered;
}

static void begin_zone(struct lp_accounts *accounts, struct account *account, const struct lp_event *event) {
    track *open = track_of(account, event->thread);
    struct open_zone around = innermost(open), zone = enter(accounts, account, event->subject, around);
    zone.stack = event->stack;
    zone.start = lp_event_time_ago(event);
    LP_VECTOR_PUSH(open, zone);
    account->running_count += zone.test != around.test;
    account->running_sum += zone.test - around.test;
}

static void time_call(struct lp_accounts *accounts, const struct account *account, struct open_zone call,
                      uint64_t duration) {
    if (!(accounts->roles_of_zone.items[call.zone] & LP_ZONE_IS_TIMED))
        return;
    struct lp_test *test = &accounts->suite->tests.items[test_at(account, call)];
    uint32_t name = accounts->suite->catalog->zones.items[call.zone].name;
    struct lp_stack_amount *longest = lp_stack_amount_at(&test->longest_calls, &test->place_of_call, name);
    if (duration >= longest->amount)
        *longest = (struct lp_stack_amount){call.stack, call.zone, duration};
}

static void end_zone(struct lp_accounts *accounts, struct account *account, const struct lp_event *event) {
    track *open = track_of(account, event->thread);
    if (open->count == 0)
        return;
    struct open_zone zone = open->items[--open->count];
    uint64_t time = lp_event_time_ago(event), duration = time - LP_MIN(time, zone.start);
    time_call(accounts, account, zone, duration);
    if (zone.test == innermost(open).test)
        return;
    accounts->suite->tests.items[zone.test].time += duration;
    account->running_count--;
    account->running_sum -= zone.test;
}

static void tally_allocation(struct lp_heap_tally *heap, const struct lp_event *event) {
    lp_tally_allocation(heap, lp_tally_to_change(heap, lp_tally_place(heap, event->stack)), event);
}

static void tally_free(struct lp_heap_tally *heap, const struct lp_event *event) {
    lp_tally_free(heap, lp_tally_to_change(heap, lp_tally_place(heap, event->stack)), event);
}

static void count_allocation(struct lp_accounts *accounts, struct account *account, const struct lp_event *event) {
    tally_allocation(&account->heap, event);
    if (account->track_of_fiber.count == 0 && !accounts->forbids_allocations)
        return;
    struct open_zone around = innermost(track_of(account, event->thread));
    uint32_t id = test_at(account, around);
    if (id != account->test) {
        tally_allocation(entry_of(&account->heap_of_test, id, sizeof(struct lp_heap_tally)), event);
        lp_map_put(&account->test_of_block, event->address, id);
    }
    struct lp_test *test = &accounts->suite->tests.items[id];
    uint32_t forbidder = accounts->suite->catalog->zones.items[around.forbidder].name;
    if (around.forbidder)
        lp_stack_amounts_add(&test->forbidden_allocations, &test->place_of_forbidden,
                             (struct lp_stack_amount){event->stack, forbidder, 1});
    else if (accounts->forbids_allocations)
        lp_stack_amounts_add(&test->other_allocations, &test->place_of_other,
                             (struct lp_stack_amount){event->stack, .amount = 1});
}

static void count_free(struct account *account, const struct lp_event *event) {
    tally_free(&account->heap, event);
    uint64_t test = lp_map_remove(&account->test_of_block, event->address);
    if (test)
        tally_free(lp_map_get_pointer(&account->heap_of_test, test), event);
}

static void count_mapping(struct account *account, const struct lp_event *event) {
    if (event->kind == LP_EVENT_FREE)
        account->mapped_bytes -= LP_MIN(account->mapped_bytes, event->amount);
    else
        account->mapped_bytes += event->amount;
}

static void take_event(struct lp_accounts *accounts, struct account *account, const struct lp_event *event) {
    bool is_of_exact_heap = event->subject == LP_POOL_HEAP && !accounts->suite->catalog->recording.heap_interval;
    if (event->kind == LP_EVENT_ALLOCATION && is_of_exact_heap) {
        count_allocation(accounts, account, event);
    } else if (event->kind == LP_EVENT_FREE && is_of_exact_heap) {
        count_free(account, event);
    } else if (event->subject == LP_POOL_MMAP && lp_event_is_of_block(event->kind)) {
        count_mapping(account, event);
    } else if (event->kind == LP_EVENT_LEAK) {
        uint32_t test = (uint32_t)lp_map_get(&account->test_of_block, event->address);
        lp_leaks_add(&accounts->suite->leaks, test ? test : account->test, event);
    } else if (event->kind == LP_EVENT_ZONE_BEGIN) {
        begin_zone(accounts, account, event);
    } else if (event->kind == LP_EVENT_ZONE_END) {
        end_zone(accounts, account, event);
    } else if (event->kind == LP_EVENT_ZONE_TALLY) {
        struct open_zone calls = enter(accounts, account, event->subject, (struct open_zone){0});
        time_call(accounts, account, calls, event->amount / LP_MAX(event->stack, 1));
    } else if (event->kind == LP_EVENT_FIBER && event->subject) {
        lp_map_put(&account->fiber_of_thread, event->thread, event->subject);
    } else if (event->kind == LP_EVENT_FIBER) {
        lp_map_remove(&account->fiber_of_thread, event->thread);
    }
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    struct lp_accounts *accounts = (struct lp_accounts *)sink;
    struct lp_member member = lp_suite_member(accounts->suite, process);
    if (!member.is_judged)
        return;
    struct account *account = entry_of(&accounts->account_of_process, process, sizeof *account);
    account->test = member.test;
    for (size_t i = 0; i < count; i++) {
        take_event(accounts, account, &events[i]);
        account->peak_with_mappings =
            LP_MAX(account->peak_with_mappings, account->heap.live_bytes + account->mapped_bytes);
    }
}

/* As in a report, the peak of several processes is the highest of them. */
static void close_heap(struct lp_test *test, struct lp_heap_tally *heap) {
    bool is_highest = heap->peak_bytes > test->figures[LP_QUANTITY_PEAK_BYTES];
    if (is_highest) {
        test->figures[LP_QUANTITY_PEAK_BYTES] = heap->peak_bytes;
        test->stacks[LP_QUANTITY_PEAK_BYTES].count = 0;
    }
    LP_VECTOR_EACH (tally, &heap->tallies) {
        test->figures[LP_QUANTITY_ALLOCATIONS] += tally->allocations;
        LP_VECTOR_PUSH(&test->stacks[LP_QUANTITY_ALLOCATIONS], {tally->stack, .amount = tally->allocations});
        uint64_t bytes = is_highest ? lp_tally_bytes_at_peak(heap, tally) : 0;
        if (bytes)
            LP_VECTOR_PUSH(&test->stacks[LP_QUANTITY_PEAK_BYTES], {tally->stack, .amount = bytes});
    }
    lp_heap_tally_deinit(heap);
}

static void close_account(struct lp_suite *suite, struct account *account) {
    struct lp_test *test = &suite->tests.items[account->test];
    test->peak_with_mappings = LP_MAX(test->peak_with_mappings, account->peak_with_mappings);
    close_heap(test, &account->heap);
    LP_MAP_EACH (entry, &account->heap_of_test) {
        struct lp_heap_tally *heap = lp_map_get_pointer(&account->heap_of_test, entry->key);
        close_heap(&suite->tests.items[entry->key], heap);
        free(heap);
    }
    LP_MAP_EACH (entry, &account->track_of_fiber) {
        track *open = lp_map_get_pointer(&account->track_of_fiber, entry->key);
        LP_VECTOR_DEINIT(open);
        free(open);
    }
    lp_map_deinit(&account->heap_of_test);
    lp_map_deinit(&account->test_of_block);
    lp_map_deinit(&account->track_of_fiber);
    lp_map_deinit(&account->fiber_of_thread);
    free(account);
}

static void end_process(struct lp_sink *sink, uint32_t process) {
    struct lp_accounts *accounts = (struct lp_accounts *)sink;
    struct account *account = lp_map_get_pointer(&accounts->account_of_process, process);
    if (account)
        close_account(accounts->suite, account);
    lp_map_remove(&accounts->account_of_process, process);
}

void lp_accounts_init(struct lp_accounts *accounts, struct lp_suite *suite, const struct lp_gates *gates) {
    *accounts = (struct lp_accounts){{take, end_process}, suite, gates};
    accounts->forbids_allocations = lp_gates_have_role(gates, LP_ZONE_MUST_NOT_ALLOCATE);
}

void lp_accounts_deinit(struct lp_accounts *accounts) {
    LP_MAP_EACH (entry, &accounts->account_of_process)
        close_account(accounts->suite, lp_map_get_pointer(&accounts->account_of_process, entry->key));
    lp_map_deinit(&accounts->account_of_process);
    LP_VECTOR_DEINIT(&accounts->roles_of_zone);
}
