#include "injector/thread_stacks.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/linux/proc.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "injector/linux/cut_calls.h"
#include "injector/linux/obstacles.h"
#include "injector/linux/positions.h"

struct job {
    struct lp_target target;
    const struct lp_symbol_options *symbols;
    struct lp_map binary_of_module;
    lp_positions positions; /* without their threads, once the hold has ended */
    lp_thread_stacks *stacks;
    struct lp_error *error;
};

static struct lp_binary *binary_of(struct job *job, const struct lp_target_module *module) {
    struct lp_binary *binary = lp_map_get_pointer(&job->binary_of_module, module->start);
    if (!binary && module->fd >= 0)
        lp_error_destroy(lp_binary_create(module->fd, module->path, job->symbols, &binary));
    if (binary)
        lp_map_put_pointer(&job->binary_of_module, module->start, binary);
    return binary;
}

static void add_lines(struct job *job, struct lp_thread_stack *stack, struct lp_position_frame frame) {
    struct lp_binary *binary = frame.module ? binary_of(job, frame.module) : NULL;
    const char *module = frame.module ? lp_path_name(frame.module->path) : "";
    stack->digest = (stack->digest ^ frame.address) * 0x9e3779b97f4a7c15U + 1;
    if (!binary) {
        LP_VECTOR_PUSH(&stack->lines, {lp_format("0x%" PRIx64, frame.address), lp_strdup(module)});
        return;
    }
    struct lp_symbols symbols = lp_binary_symbolize(binary, frame.address - frame.module->bias);
    for (const struct lp_symbol *each = symbols.items; each < symbols.items + symbols.count; each++)
        LP_VECTOR_PUSH(&stack->lines, {lp_strdup(each->function),
                                       each->file ? lp_format("%s:%u", each->file, each->line) : lp_strdup(module),
                                       each + 1 < symbols.items + symbols.count});
}

static void begin_stack(struct job *job, const struct lp_position *position) {
    struct lp_thread_stack stack = {position->thread->tid, position->holder ? position->holder->thread->tid : 0,
                                    position->is_deadlocked};
    lp_proc_read_of(stack.tid, "comm", stack.name, sizeof stack.name);
    stack.name[strcspn(stack.name, "\n")] = '\0';
    LP_VECTOR_PUSH(job->stacks, stack);
}

static void *take(void *context) {
    struct job *job = context;
    struct lp_attacher careful = {0};
    struct lp_hold hold;
    int error;
    for (bool may_retry = true; may_retry;) {
        error = lp_hold_keeping_calls(&careful, &job->target, &hold);
        if (!error)
            job->positions = lp_positions_of(&job->target, &hold);
        LP_VECTOR_EACH (position, &job->positions)
            begin_stack(job, position);
        may_retry = lp_release_keeping_calls(&careful, &job->target, &hold) && error == ETIMEDOUT;
    }
    job->error = job->positions.count ? NULL : lp_hold_failure(job->target.pid, error ? error : ESRCH);
    return NULL;
}

/* Ctrl-C and Ctrl-Z wait until the threads have been put back. */
static void take_without_signals(struct job *job) {
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    lp_run_as_tracer(take, job);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static void name_frames(struct job *job) {
    LP_VECTOR_EACH (position, &job->positions)
        LP_VECTOR_EACH (frame, &position->frames)
            if (!frame->module || !(frame->module->is_agent || frame->module->is_injected))
                add_lines(job, &job->stacks->items[position - job->positions.items], *frame);
}

struct lp_error *lp_thread_stacks_take(uint32_t pid, const struct lp_symbol_options *symbols, lp_thread_stacks *ret) {
    struct job job = {.symbols = symbols, .stacks = ret, .error = lp_tracing_obstacle(pid)};
    if (job.error)
        return job.error;
    lp_target_init(&job.target, pid);
    take_without_signals(&job);
    name_frames(&job);
    lp_positions_deinit(&job.positions);
    LP_MAP_EACH (entry, &job.binary_of_module)
        lp_binary_destroy(lp_map_get_pointer(&job.binary_of_module, entry->key));
    lp_map_deinit(&job.binary_of_module);
    lp_target_deinit(&job.target);
    return job.error;
}

void lp_thread_stacks_deinit(lp_thread_stacks *stacks) {
    LP_VECTOR_EACH (stack, stacks) {
        LP_VECTOR_EACH (line, &stack->lines) {
            free(line->function);
            free(line->place);
        }
        LP_VECTOR_DEINIT(&stack->lines);
    }
    LP_VECTOR_DEINIT(stacks);
}
