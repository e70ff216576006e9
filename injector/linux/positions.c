#include "injector/linux/positions.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "base/linux/proc.h"
#include "base/macros.h"
#include "dwarf_registers.h"

enum {
    DEPTH_MAX = 512,
    STARTING_FRAMES = 3 /* with which a thread begins: two are libc's */
};

static bool read_word(void *target, uint64_t address, uint64_t *ret) {
    return lp_target_read(target, address, ret, sizeof *ret);
}

/* The thread has come to its first signal frame. It stands for the program where it did when its call was cut short. */
static void leave_out_injected_code(const struct lp_target *target, struct lp_position *position) {
    const struct lp_position_frame *frames = position->frames.items;
    if (position->frames.count < 2 || !frames[0].module || !frames[0].module->is_injected)
        return;
    struct lp_target_region finish = lp_target_function(target, frames[0].module, "lp_injected_finish");
    uint64_t outermost = frames[position->frames.count - 2].address;
    position->is_finishing_call =
        (outermost >= finish.start && outermost < finish.end) || lp_state_resumes_sleep(&position->thread->state);
    if (position->is_finishing_call)
        position->frames.count = 0;
}

static void unwind(const struct lp_target *target, struct lp_position *position) {
    struct lp_frame_registers registers = lp_state_frame(&position->thread->state);
    const struct lp_frame_memory memory = {read_word, (void *)target};
    for (bool goes_on = true; goes_on && position->frames.count < DEPTH_MAX;) {
        uint64_t address = registers.pc - !registers.pc_is_exact, sp = registers.values[LP_DWARF_SP];
        const struct lp_target_module *module = lp_target_module_at(target, address);
        LP_VECTOR_PUSH(&position->frames, {address, module});
        goes_on = module && lp_frame_table_step(module->table, module->bias, &memory, &registers) == LP_FRAME_STEPPED;
        if (goes_on && registers.pc_is_exact) {
            if (position->contexts.count == 0)
                leave_out_injected_code(target, position);
            LP_VECTOR_PUSH(&position->contexts, lp_context_of_handler(sp));
        }
    }
}

/* libc waits so for a mutex and for its own locks, and otherwise for a condition, a semaphore or a thread's end. */
static bool waits_for_lock(const lp_thread_state *state) {
    struct lp_system_call call = lp_state_system_call(state);
    int operation = (int)call.arguments[1] & FUTEX_CMD_MASK;
    return lp_state_will_restart(state) && call.number == SYS_futex &&
           (operation == FUTEX_WAIT || operation == FUTEX_LOCK_PI);
}

/* A mutex has its owner's id, as the process sees that. */
static uint32_t owner_awaited_by(const struct lp_target *target, const struct lp_position *position) {
    const lp_thread_state *state = &position->thread->state;
    const struct lp_target_module *module = position->frames.items[0].module;
    struct lp_system_call call = lp_state_system_call(state);
    pthread_mutex_t mutex;
    bool is_mutex = module && module->is_libc && waits_for_lock(state) && !call.arguments[3] &&
                    lp_target_read(target, call.arguments[0], &mutex, sizeof mutex) && mutex.__data.__lock != 0;
    return is_mutex ? (uint32_t)mutex.__data.__owner : 0;
}

static void find_holders(const struct lp_target *target, lp_positions *positions) {
    bool shares_ids = lp_proc_inner_id(target->tid) == target->tid;
    LP_VECTOR_EACH (waiter, positions) {
        uint32_t owner = owner_awaited_by(target, waiter);
        LP_VECTOR_EACH (other, positions)
            if (owner && owner == (shares_ids ? other->thread->tid : lp_proc_inner_id(other->thread->tid)))
                waiter->holder = other;
    }
}

/* One that waits for its own mutex may be using that as a semaphore, if there is another to unlock it. */
static bool is_in_cycle(const struct lp_position *position, size_t count) {
    const struct lp_position *at = position->holder;
    for (size_t steps = 0; at && at != position && steps < count; steps++)
        at = at->holder;
    return at == position && (position->holder != position || count == 1);
}

lp_positions lp_positions_of(const struct lp_target *target, struct lp_hold *hold) {
    lp_positions positions = {0};
    LP_VECTOR_EACH (thread, &hold->threads) {
        struct lp_position position = {thread};
        unwind(target, &position);
        LP_VECTOR_PUSH(&positions, position);
    }
    find_holders(target, &positions);
    LP_VECTOR_EACH (position, &positions)
        position->is_deadlocked = is_in_cycle(position, positions.count);
    return positions;
}

void lp_positions_deinit(lp_positions *positions) {
    LP_VECTOR_EACH (position, positions) {
        LP_VECTOR_DEINIT(&position->frames);
        LP_VECTOR_DEINIT(&position->contexts);
    }
    LP_VECTOR_DEINIT(positions);
}

bool lp_is_in_loader(const struct lp_position *position) {
    LP_VECTOR_EACH (frame, &position->frames)
        if (frame->module && frame->module->is_loader)
            return true;
    return false;
}

/* Other languages' runtimes call futex through syscall(), and take no lock of libc's by that. */
static bool sleeps_without_lock(const struct lp_target *target, const struct lp_position *position) {
    const lp_thread_state *state = &position->thread->state;
    if (position->is_finishing_call)
        return true;
    struct lp_target_region wrapper = lp_target_function(target, lp_target_libc(target), "syscall");
    return lp_state_will_restart(state) &&
           (!waits_for_lock(state) || (lp_state_pc(state) > wrapper.start && lp_state_pc(state) < wrapper.end));
}

static bool is_in_handler(const struct lp_position *position) {
    return position->contexts.count > (position->is_finishing_call ? 1U : 0U);
}

/* One that runs or waits its turn will soon be out, and is let go if need be. But one that lingered at an earlier hold
 * may only be on its way back to sleep. */
bool lp_lingers_with_lock(const struct lp_target *target, const struct lp_position *position, bool has_lingered) {
    LP_VECTOR_EACH (frame, &position->frames)
        if (frame->module && lp_target_module_locks_at(frame->module, frame->address))
            return has_lingered || is_in_handler(position) || sleeps_without_lock(target, position);
    return false;
}

/* libc's own functions have no names, so all of it counts as the allocator, but for a sleep and a thread's start. Of a
 * program that has its own, the same holds for all its code. */
bool lp_is_at_safe_point(const struct lp_target *target, const struct lp_position *position) {
    bool sleeps = sleeps_without_lock(target, position), is_innermost = true;
    for (size_t i = 0; i < position->frames.count; i++) {
        const struct lp_target_module *module = position->frames.items[i].module;
        is_innermost &= module && module->is_libc;
        if (!module || !module->has_malloc)
            continue;
        bool is_start = module->is_libc && !is_innermost && i + STARTING_FRAMES >= position->frames.count;
        if (!is_start && !(sleeps && (is_innermost || module->is_executable)))
            return false;
    }
    return !lp_is_in_loader(position) && !is_in_handler(position);
}
