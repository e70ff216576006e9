#include "agent/linux/process.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent/instrumentation/instrumentation.h"
#include "agent/linux/actions.h"
#include "agent/linux/announce.h"
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/crash.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/environment.h"
#include "agent/linux/exports.h"
#include "agent/linux/hooks/operators.h"
#include "agent/linux/leaks/forks.h"
#include "agent/linux/leaks/lsan.h"
#include "agent/linux/leaks/roots.h"
#include "agent/linux/link.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "agent/linux/patching/bundles.h"
#include "agent/linux/patching/patches.h"
#include "agent/linux/signals.h"
#include "agent/linux/unsupported_libc.h"
#include "system_call.h"
#include "wire/test_variables.h"

/* In a page that any kind of fork leaves zeroed. */
static _Atomic bool *has_not_forked;
static bool is_first_process;

bool lp_memory_is_borrowed(void) {
    long pid = LP_CALL(getpid);
    return pid > 0 && lp_agent.image.inner_pid && pid != lp_agent.image.inner_pid;
}

bool lp_follows_into(bool new_process) {
    return lp_agent_is_recording() && (lp_agent.settings.follows_children || (is_first_process && !new_process));
}

static uint32_t id_or_zero(long result) {
    return result > 0 ? (uint32_t)result : 0;
}

/* The first process of a namespace cannot die by a signal that it sends itself, so the agent could not pass one on. */
static bool is_init(void) {
    return lp_agent.image.inner_pid == 1;
}

static void name_image(uint32_t forked_from) {
    lp_agent.clock = lp_agent.settings.uses_cycle_counter ? LP_CLOCK_CYCLES : LP_CLOCK_SYSTEM;
    lp_agent.image.id = ++lp_agent.arena->images;
    lp_agent.image.forked_from = forked_from;
    lp_agent.image.fork_number = lp_leaks_take_fork_number();
    lp_agent.image.inner_parent_pid = id_or_zero(LP_CALL(getppid));
    lp_agent.image.start_ticks = lp_now();
}

static void finish_start(uint64_t cpu_time) {
    lp_area_book_own_time(cpu_time);
    lp_visit_end();
    lp_agent_ring_doorbell();
}

static void give_up(void) {
    lp_agent.arena->missed_processes++;
    lp_agent.phase = LP_PHASE_PASSIVE;
}

static void append_word(struct lp_record *record, const char *word) {
    size_t length = lp_least(strlen(word) + 1, LP_RECORD_SIZE_MAX - record->size);
    memcpy((char *)record + record->size, word, length);
    record->size += (uint32_t)length;
}

static void record_command(struct lp_ring *ring) {
    struct lp_record *record = lp_ring_begin(ring, LP_RECORD_COMMAND, LP_RECORD_SIZE_MAX, 0);
    if (!record)
        return;
    record->size = sizeof *record;
    append_word(record, (const char *)getauxval(AT_EXECFN));
    for (char *const *argument = lp_initial_arguments(); *argument; argument++)
        append_word(record, *argument);
    lp_ring_end(ring, record);
}

static void find_test_variables(const char *values[LP_TEST_VARIABLE_COUNT]) {
    for (char *const *entry = environ; entry && *entry; entry++) {
        for (enum lp_test_variable variable = 0; variable < LP_TEST_VARIABLE_COUNT; variable++) {
            const char *name = lp_test_variable_name(variable), *at = *entry;
            while (*name && *name == *at)
                name++, at++;
            if (!*name && *at == '=')
                values[variable] = at + 1;
        }
    }
}

static void record_environment(struct lp_ring *ring) {
    enum {
        VALUE_SIZE_MAX = 1024,
        ROOM = LP_PATH_ROOM + LP_TEST_VARIABLE_COUNT * VALUE_SIZE_MAX
    };
    struct lp_record *record = lp_ring_begin(ring, LP_RECORD_ENVIRONMENT, sizeof *record + ROOM, 0);
    if (!record)
        return;
    const char *values[LP_TEST_VARIABLE_COUNT] = {0};
    find_test_variables(values);
    char *end = (char *)(record + 1);
    long with_nul = LP_CALL(getcwd, end, LP_PATH_ROOM);
    end += with_nul > 0 ? with_nul - 1 : 0;
    *end++ = '\0';
    for (size_t i = 0; i < LP_TEST_VARIABLE_COUNT; i++) {
        if (values[i])
            end = mempcpy(end, values[i], strnlen(values[i], VALUE_SIZE_MAX - 1));
        *end++ = '\0';
    }
    record->size = (uint32_t)(end - (char *)record);
    lp_ring_end(ring, record);
}

bool lp_wipe_on_fork(void *memory, size_t size) {
    return lp_agent.wipes_by_hand || LP_CALL(madvise, memory, size, MADV_WIPEONFORK) == 0;
}

void lp_process_wipe_after_fork(const struct lp_area *spared) {
    if (!lp_agent.wipes_by_hand || !has_not_forked || !*has_not_forked || !lp_memory_is_borrowed())
        return;
    lp_areas_wipe(spared);
    *has_not_forked = false;
}

static bool watch_for_forks(void) {
    if (has_not_forked)
        return true;
    _Atomic bool *page = lp_os_map(lp_page_size());
    if (!page)
        return false;
    lp_agent.wipes_by_hand = lp_agent.is_emulated || !lp_wipe_on_fork(page, lp_page_size());
    *page = true;
    has_not_forked = page;
    return true;
}

bool lp_process_join(struct lp_address address) {
    if (!lp_libc_is_supported() || !(lp_agent.image.pid = lp_link_open(&address)))
        return false;
    lp_environment_set_collector(&address);
    lp_agent.image.inner_pid = id_or_zero(LP_CALL(getpid));
    is_first_process = true;
    name_image(0);
    /* A leak checker excuses blocks by who asked for them, and a race detector must see each lock as it was taken. */
    lp_agent.settings.records_heap &= !lp_next.sanitizer;
    lp_agent.hooks_malloc = lp_agent.settings.records_heap;
    if (lp_next.sanitizer)
        lp_agent.settings.locks = LP_LOCKS_OFF;
    return true;
}

bool lp_process_begin(void) {
    if (!is_init() && !lp_agent.is_alone)
        lp_crashes_watch();
    if (lp_agent.is_steered)
        lp_move_handlers(true);
    else /* a new program has no handlers yet */
        lp_handlers_are_moved = !lp_agent.is_alone;
    lp_agent.phase = LP_PHASE_RECORDING;
    if (watch_for_forks())
        return true;
    give_up();
    return false;
}

static void connect_link(const struct lp_module *module) {
    lp_instrumentation_connect(lp_module_link(module), &lp_self.thread->events);
}

void lp_process_describe(struct lp_ring *ring) {
    record_command(ring);
    record_environment(ring);
    lp_modules_announce_all(ring);
    lp_instrumentation_begin(ring);
    lp_each_module(connect_link);
    if (lp_next.sanitizer)
        lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_SANITIZER, NULL, 0);
    lp_patches_prepare();
}

void lp_process_hook(struct lp_ring *ring) {
    lp_patches_apply();
    if (lp_agent.is_emulated)
        lp_each_module(lp_redirect_emulated_vfork);
    lp_lsan_start();
    const struct link_map *allocator = lp_allocator_ahead();
    if (lp_agent.hooks_malloc && !allocator)
        lp_operators_start();
    else if (lp_agent.settings.records_heap && allocator) /* the collector knows whether it has been hooked */
        lp_ring_put(ring, LP_RECORD_NOTICE,
                    allocator == lp_first_object() ? LP_NOTICE_OWN_ALLOCATOR : LP_NOTICE_ALLOCATOR_AHEAD, NULL, 0);
    lp_watch_for_bypass(NULL);
}

/* False if the agent cannot record over this one. */
static bool adapt_to_libc(void) {
    if (!lp_libc_is_supported()) {
        lp_leave_unsupported_libc();
        return false;
    }
    lp_exports_withdraw_missing();
    return true;
}

static void start(void) {
    uint64_t cpu_time = lp_thread_cpu_time();
    struct lp_address address;
    if (lp_next.is_late || !adapt_to_libc() || !lp_environment_find_collector(&address) || !lp_process_join(address)) {
        lp_agent.phase = LP_PHASE_PASSIVE;
        return;
    }
    if (!lp_agent.settings.follows_children && lp_environment_has_agent(environ))
        lp_environment_hide_agent();
    if (lp_agent.settings.sample_period)
        lp_signals_borrow();
    if (!lp_process_begin())
        return;
    struct lp_ring *ring = lp_visit_begin();
    if (!ring) {
        give_up();
        return;
    }
    lp_process_describe(ring);
    lp_process_hook(ring);
    finish_start(cpu_time);
}

static void start_in_child(void) {
    struct lp_image_identity parent = lp_agent.image;
    lp_agent.image.inner_pid = id_or_zero(LP_CALL(getpid));
    is_first_process = false;
    lp_forget_thread_stacks();
    lp_link_forget_slots();
    if (is_init())
        lp_crashes_stop_watching();
    lp_area_keep_after_fork();
    if (!lp_follows_into(true)) {
        lp_agent.phase = LP_PHASE_PASSIVE;
        return;
    }
    uint64_t cpu_time = lp_thread_cpu_time();
    lp_agent.image.is_attached = false;
    name_image(parent.id);
    /* A process whose parent is in another pid namespace sees 0 for it. */
    bool shares_pids = parent.pid == parent.inner_pid && LP_CALL(getppid) != 0;
    lp_agent.image.pid = shares_pids ? lp_agent.image.inner_pid : lp_link_ask_pid();

    if (!lp_area_rebind_after_fork()) {
        give_up();
        return;
    }
    lp_set_activity(LP_ACTIVITY_AGENT);
    lp_modules_announce_again(&lp_self.thread->events);
    lp_bundles_announce(NULL, &lp_self.thread->events);
    lp_instrumentation_begin(&lp_self.thread->events);
    finish_start(cpu_time);
    lp_lsan_begin_child();
}

void lp_agent_catch_up(void) {
    uint8_t phase = lp_agent.phase;
    if (LP_UNLIKELY(lp_agent.is_emulated)) /* it has no child that shares memory, so any other pid is a fork */
        lp_process_wipe_after_fork(NULL);
    if (LP_UNLIKELY(phase == LP_PHASE_NEW)) {
        lp_next_resolve();
        /* The loader may allocate before libc is ready. */
        if (environ && atomic_compare_exchange_strong(&lp_agent.phase, &phase, LP_PHASE_STARTING))
            start();
    } else if (has_not_forked && LP_UNLIKELY(!*has_not_forked) && !atomic_exchange(has_not_forked, true)) {
        start_in_child();
    }
}
