#include "injector/linux/agent_steps.h"

#include <dlfcn.h>

static struct lp_error *call_libc(const struct lp_crew *crew, const char *name, uint64_t first, uint64_t second,
                                  uint64_t *ret) {
    const struct lp_target *target = crew->remote->target;
    uint64_t address = lp_target_function(target, lp_target_libc(target), name).start;
    return lp_remote_call(crew->remote, crew->leader->thread,
                          (struct lp_remote_function){address, {first, second}, .may_need_others = true}, ret);
}

/* Global, so that each library that is loaded later calls its __gmon_start__. It comes last in every search. */
static struct lp_error *open_agent(const struct lp_crew *crew, const char *agent_path) {
    const struct lp_target *target = crew->remote->target;
    uint64_t data = lp_remote_data(crew->remote), result;
    lp_target_write(target, data, agent_path, strlen(agent_path) + 1);
    struct lp_error *error = call_libc(crew, "dlopen", data, RTLD_NOW | RTLD_GLOBAL, &result);
    if (error || result || (error = call_libc(crew, "dlerror", 0, 0, &result)))
        return error;
    char reason[512] = "";
    for (size_t i = 0; i + 1 < sizeof reason && lp_target_read(target, result + i, &reason[i], 1) && reason[i];)
        i++;
    /* The second call releases the text. */
    lp_error_destroy(call_libc(crew, "dlerror", 0, 0, &result));
    return lp_errorf("it cannot load the agent: %s", reason);
}

/* Where the leader has its pointer to what dlerror() has to say, or 0. libc exports that thread-local variable for its
 * own use, as it does errno. */
static uint64_t address_of_dlerror_state(const struct lp_crew *crew) {
    const struct lp_target *target = crew->remote->target;
    uint64_t state = lp_target_function(target, lp_target_libc(target), "__libc_dlerror_result").start;
    uint64_t error_number = lp_target_function(target, lp_target_libc(target), "errno").start;
    uint64_t errno_address = lp_state_thread_pointer(&crew->leader->thread->state) + crew->remote->errno_offset;
    return state && error_number ? errno_address + (state - error_number) : 0;
}

/* dlopen() would free the message that the program has yet to fetch, or is still using. */
struct lp_error *lp_agent_load(const struct lp_crew *crew, const char *agent_path) {
    const struct lp_target *target = crew->remote->target;
    uint64_t address = address_of_dlerror_state(crew), state = 0;
    bool is_hidden = address && lp_target_read(target, address, &state, sizeof state) && state &&
                     lp_target_write(target, address, &(uint64_t){0}, sizeof state);
    struct lp_error *error = open_agent(crew, agent_path);
    if (is_hidden && !crew->remote->has_lost_thread)
        lp_target_write(target, address, &state, sizeof state);
    return error;
}

/* 0 for the first thread, whose descriptor is not on its stack; but after a fork it can be. */
static uint64_t stack_start(const struct lp_target *target, const struct lp_held_thread *thread) {
    const struct lp_target_region *region = lp_target_region_at(target, lp_state_thread_pointer(&thread->state));
    bool is_on_it = region && region == lp_target_region_at(target, lp_state_sp(&thread->state));
    return region && (is_on_it || thread->tid != target->pid) ? region->start : 0;
}

static struct lp_error *take_step(const struct lp_crew *crew, const struct lp_position *position,
                                  struct lp_attach_request *request, enum lp_attach_step step) {
    const struct lp_target *target = crew->remote->target;
    uint64_t data = lp_remote_data(crew->remote), unused;
    request->step = step;
    request->answer = LP_ANSWER_OTHER_VERSION;
    request->stack_start = stack_start(target, position->thread);
    request->context_count = 1;
    LP_VECTOR_EACH (context, &position->contexts)
        if (request->context_count < LP_ATTACH_CONTEXTS_MAX)
            request->contexts[request->context_count++] = *context;
    lp_target_write(target, data, request, sizeof *request);
    struct lp_remote_function entry = {
        lp_target_agent(target)->entry, {data}, data + offsetof(struct lp_attach_request, contexts)};
    struct lp_error *error = lp_remote_call(crew->remote, position->thread, entry, &unused);
    lp_target_read(target, data + offsetof(struct lp_attach_request, answer), &request->answer, sizeof request->answer);
    return error;
}

/* Returns where the process has the bytes, or 0 if there is no room. */
static uint64_t put(const struct lp_remote *remote, size_t *used, const void *bytes, size_t size) {
    uint64_t address = lp_remote_data(remote) + *used;
    *used += (size + 7) / 8 * 8;
    return *used <= LP_REMOTE_DATA_SIZE && lp_target_write(remote->target, address, bytes, size) ? address : 0;
}

struct lp_error *lp_agent_start(const struct lp_crew *crew, const char *collector_address, const char *agent_path,
                                const lp_filters *filters, enum lp_attach_answer *ret) {
    size_t used = sizeof(struct lp_attach_request);
    struct lp_attach_request request = {LP_WIRE_VERSION,
                                        .agent_path = put(crew->remote, &used, agent_path, strlen(agent_path) + 1)};
    memcpy(&request.address, collector_address, sizeof request.address);
    LP_VECTOR_EACH (filter, filters) {
        uint64_t instructions = put(crew->remote, &used, filter->filter, filter->len * sizeof *filter->filter);
        if (!instructions)
            return lp_errorf("its seccomp filters are too long; use limpet run");
        request.filters[request.filter_count++] = (struct lp_attach_filter){instructions, filter->len};
    }
    struct lp_error *error = take_step(crew, crew->leader, &request, LP_STEP_PREPARE);
    *ret = request.answer;
    if (error || *ret != LP_ANSWER_DONE)
        return error;
    /* A thread for which there is no room runs unrecorded, and the collector says so. */
    LP_VECTOR_EACH (position, crew->positions)
        error = error ? error : take_step(crew, position, &request, LP_STEP_JOIN);
    error = error ? error : take_step(crew, crew->leader, &request, LP_STEP_HOOK);
    *ret = request.answer;
    return error;
}

struct lp_error *lp_agent_stop(const struct lp_crew *crew, bool insists, enum lp_attach_answer *ret) {
    struct lp_attach_request request = {.version = LP_WIRE_VERSION, .insists = insists};
    struct lp_error *error = take_step(crew, crew->leader, &request, LP_STEP_UNHOOK);
    *ret = request.answer;
    if (error || *ret != LP_ANSWER_DONE)
        return error;
    LP_VECTOR_EACH (position, crew->positions) {
        error = error ? error : take_step(crew, position, &request, LP_STEP_LEAVE);
        *ret = request.answer == LP_ANSWER_BUSY ? LP_ANSWER_BUSY : *ret;
    }
    return error || *ret != LP_ANSWER_DONE ? error : take_step(crew, crew->leader, &request, LP_STEP_FINISH);
}
