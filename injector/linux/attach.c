/* Holds the process again and again, until all its threads stand where the work can be done. */
#include "injector/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/linux/perf.h"
#include "base/linux/proc.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "injector/linux/agent_copy.h"
#include "injector/linux/agent_steps.h"
#include "injector/linux/cut_calls.h"
#include "injector/linux/obstacles.h"

static const uint64_t PATIENCE = (uint64_t)3 * LP_SECOND;

struct job {
    struct lp_attacher *attacher;
    struct lp_target target;
    char *agent_path; /* NULL to detach */
    bool is_last_try, is_done;
    const char *hindrance; /* of the latest try */
    uint32_t lingerer;     /* the thread that was last seen to keep a lock */
    enum lp_attach_failure failure;
    struct lp_error *error;

    /* Of one try. */
    struct lp_hold hold;
    lp_positions positions;
    lp_filters filters;
    struct lp_remote remote;
};

/* An abstract socket belongs to the network namespace of whoever made it. */
static struct lp_error *listen_in_its_network(struct job *job) {
    struct lp_attacher *attacher = job->attacher;
    struct stat own = {0}, its = {0};
    char *path = lp_format("/proc/%u/ns/net", job->target.tid);
    bool is_served = stat("/proc/self/ns/net", &own) != 0 || stat(path, &its) != 0 || own.st_ino == its.st_ino;
    free(path);
    LP_VECTOR_EACH (network, &attacher->networks)
        is_served |= *network == its.st_ino;
    if (is_served)
        return NULL;
    long theirs = lp_remote_system_call(&job->remote,
                                        (struct lp_system_call){SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC}});
    int process = (int)syscall(SYS_pidfd_open, job->target.pid, 0),
        ours = (int)syscall(SYS_pidfd_getfd, process, theirs, 0);
    if (process >= 0)
        close(process);
    if (theirs >= 0)
        lp_remote_system_call(&job->remote, (struct lp_system_call){SYS_close, {(uint64_t)theirs}});
    if (ours < 0 || !attacher->listen(attacher->context, ours))
        return lp_errorf(
            "limpet cannot listen in its network namespace; that needs Linux 5.6, and a free descriptor there");
    LP_VECTOR_PUSH(&attacher->networks, its.st_ino);
    return NULL;
}

static struct lp_error *take_answer(struct job *job, enum lp_attach_answer answer) {
    job->is_done = answer == LP_ANSWER_DONE || (answer == LP_ANSWER_RECORDING && !job->agent_path);
    job->hindrance = "a thread stays in the agent or in the loader";
    if (job->is_done || answer == LP_ANSWER_BUSY)
        return NULL;
    return lp_errorf(answer == LP_ANSWER_RECORDING ? "limpet is already recording it; end that recording first"
                     : answer == LP_ANSWER_NO_COLLECTOR
                         ? "it cannot reach the collector, perhaps for want of a descriptor; raise its limit"
                     : answer == LP_ANSWER_SHARED_THREAD ? "it has cloned a child that shares its thread-local storage"
                     : answer == LP_ANSWER_NO_MEMORY
                         ? "it has no memory to spare for the agent"
                         : "it has the agent of another version of limpet; use that version");
}

/* Whatever an earlier recording has left is taken out first, since its limpet may have been killed. */
static struct lp_error *steer(struct job *job, const struct lp_crew *crew) {
    enum lp_attach_answer answer = LP_ANSWER_DONE;
    struct lp_error *error = NULL;
    if (lp_target_agent(&job->target)) {
        error = lp_agent_stop(crew, !job->agent_path && (job->is_last_try || job->hold.is_stopped), &answer);
    } else if (!(error = lp_agent_load(crew, job->agent_path))) {
        lp_target_refresh(&job->target);
        answer = job->remote.has_released || !lp_target_agent(&job->target) ? LP_ANSWER_BUSY : LP_ANSWER_DONE;
        job->is_last_try = false;
    }
    if (!error && answer == LP_ANSWER_DONE && job->agent_path && !(error = listen_in_its_network(job))) {
        job->failure = LP_ATTACH_HALFWAY;
        error = lp_agent_start(crew, job->attacher->collector_address, job->agent_path, &job->filters, &answer);
    }
    return error ? error : take_answer(job, answer);
}

/* Each needs storage of its own for the hooks. */
static bool are_libcs(const struct job *job) {
    struct lp_map seen = {0};
    bool are_all = true;
    LP_VECTOR_EACH (thread, &job->hold.threads) {
        uint64_t pointer = lp_state_thread_pointer(&thread->state), first = 0;
        are_all = are_all && pointer && lp_target_read(&job->target, pointer, &first, sizeof first) &&
                  lp_is_libcs_thread_pointer(pointer, first) && !lp_map_get(&seen, pointer);
        lp_map_put(&seen, pointer | !pointer, true);
    }
    lp_map_deinit(&seen);
    return are_all;
}

/* NULL if this is no time to do anything. */
static const struct lp_position *choose_leader(struct job *job) {
    const struct lp_position *leader = NULL;
    bool is_loaded = lp_target_agent(&job->target);
    LP_VECTOR_EACH (position, &job->positions) {
        job->hindrance = "a thread stays in the dynamic loader";
        if (job->agent_path && lp_is_in_loader(position))
            return NULL;
        job->hindrance = "a thread stays in the allocator or in dl_iterate_phdr";
        uint32_t tid = position->thread->tid;
        if (!is_loaded && lp_lingers_with_lock(&job->target, position, tid == job->lingerer)) {
            job->lingerer = tid;
            return NULL;
        }
        if (!leader && (is_loaded ? !position->holder : lp_is_at_safe_point(&job->target, position)))
            leader = position;
    }
    job->hindrance = "its threads stay in libc or the allocator, or wait for locks";
    return leader || !is_loaded ? leader : job->positions.items;
}

static struct lp_error *check_held(struct job *job) {
    LP_VECTOR_EACH (position, &job->positions) {
        if (position->is_deadlocked && job->agent_path && !job->attacher->forces) {
            job->failure = LP_ATTACH_STUCK;
            return lp_errorf("it is deadlocked; --force would record the threads that still run");
        }
    }
    const struct lp_target_module *libc = lp_target_libc(&job->target);
    bool is_starting = lp_is_in_loader(job->positions.items);
    bool is_recent = false;
    LP_VECTOR_EACH (module, &job->target.modules)
        is_recent |=
            (module->is_libc || module->is_loader) && lp_target_function(&job->target, module, "_dl_find_object").start;
    if (!is_starting && (!libc || !is_recent))
        return lp_errorf("it has another C library than glibc 2.35 or later; --stacks shows where it stands");
    return is_starting || are_libcs(job)
               ? NULL
               : lp_errorf("it has threads that libc did not start; --stacks shows where they stand");
}

static struct lp_error *work_on_held(struct job *job) {
    job->is_done = !job->agent_path && !lp_target_agent(&job->target);
    if (job->is_done)
        return NULL;
    job->positions = lp_positions_of(&job->target, &job->hold);
    struct lp_error *error = check_held(job);
    const struct lp_position *leader = error ? NULL : choose_leader(job);
    if (leader && !(error = lp_filters_read(job->attacher, &job->hold, &job->filters))) {
        if (!(error = lp_remote_begin(&job->remote, &job->target, &job->hold, leader->thread)))
            error = steer(job, &(struct lp_crew){&job->remote, &job->positions, leader});
        lp_remote_end(&job->remote);
        if (job->remote.has_lost_thread && job->failure != LP_ATTACH_HALFWAY)
            job->failure = LP_ATTACH_STUCK;
    }
    lp_filters_deinit(&job->filters);
    lp_positions_deinit(&job->positions);
    return error;
}

static struct lp_error *try_once(struct job *job) {
    int refusal = lp_hold_keeping_calls(job->attacher, &job->target, &job->hold);
    bool had_agent = lp_target_agent(&job->target);
    struct lp_error *error = refusal ? NULL : work_on_held(job);
    bool stays_so = job->hold.is_stopped && had_agent == (lp_target_agent(&job->target) != NULL);
    bool can_retry = lp_release_keeping_calls(job->attacher, &job->target, &job->hold) && !job->is_last_try;
    if (refusal && (refusal != ETIMEDOUT || !can_retry))
        return lp_hold_failure(job->target.pid, refusal);
    if (error || job->is_done || (can_retry && !stays_so))
        return error;
    job->failure = LP_ATTACH_STUCK;
    return stays_so ? lp_errorf("it is stopped where %s; let it run, and try again", job->hindrance)
                    : lp_errorf("no safe point came within %s: %s", lp_show_time(PATIENCE).text, job->hindrance);
}

/* The pauses grow, so that a process which stays out of reach is not slowed much. */
static void *keep_trying(void *context) {
    struct job *job = context;
    uint64_t start = lp_os_now();
    while (!(job->error = try_once(job)) && !job->is_done) {
        lp_os_sleep((uint64_t)200 * LP_MICROSECOND + (lp_os_now() - start) / 200);
        job->is_last_try = lp_os_now() - start > PATIENCE;
    }
    return NULL;
}

/* As the agent will ask (agent/linux/patching/patches.c). A wrong guess costs only time. */
static void plan_ahead(const struct lp_attacher *attacher, const struct lp_target *target) {
    const struct lp_target_module *allocator = lp_target_libc(target);
    LP_VECTOR_EACH (module, &target->modules)
        allocator =
            module->has_malloc && !module->is_libc && !(allocator && allocator->is_executable) ? module : allocator;
    bool records_heap = attacher->settings->records_heap;
    LP_VECTOR_EACH (module, &target->modules) {
        uint32_t flags = module->is_executable ? LP_PLAN_IS_EXECUTABLE : 0;
        if (module == allocator)
            flags |= module->is_executable ? LP_PLAN_DEFINES_MALLOC : records_heap ? LP_PLAN_DETOURS_MALLOC : 0;
        if (module->inode && !module->is_agent && (attacher->settings->hooks_functions || records_heap))
            lp_planner_plan_ahead(
                attacher->planner,
                &(struct lp_hook_request){module->fd, module->path, flags | (records_heap ? 0 : LP_PLAN_SPARES_HEAP)});
    }
}

/* The first perf event on a machine takes milliseconds, for which the process would otherwise be held. */
static void await_perf(const struct lp_settings *settings) {
    int fd = settings->sample_period && settings->timer != LP_TIMER_POSIX ? lp_perf_open_idle_event() : -1;
    if (fd >= 0)
        close(fd);
}

struct lp_error *lp_attach(struct lp_attacher *attacher, uint32_t pid, enum lp_attach_failure *ret) {
    struct job job = {attacher, .target.memory = -1, .error = lp_attach_obstacle(pid)};
    if (!job.error && !lp_target_init(&job.target, pid))
        job.error = lp_errorf("it has ended");
    if (!job.error)
        job.error = lp_filters_obstacle(attacher, job.target.tid);
    if (!job.error && !(job.error = lp_agent_path_for(attacher, job.target.tid, &job.agent_path))) {
        plan_ahead(attacher, &job.target);
        await_perf(attacher->settings);
        lp_run_as_tracer(keep_trying, &job);
    }
    lp_target_deinit(&job.target);
    free(job.agent_path);
    *ret = lp_proc_live_thread(pid) ? job.failure : LP_ATTACH_GONE;
    return job.error;
}

struct lp_error *lp_detach(struct lp_attacher *attacher, uint32_t pid) {
    struct lp_attacher careful = {.filters_risked = attacher->filters_risked};
    struct job job = {&careful};
    if (!lp_target_init(&job.target, pid))
        job.error = lp_tracing_obstacle(pid);
    else if (lp_target_agent(&job.target))
        lp_run_as_tracer(keep_trying, &job);
    lp_target_deinit(&job.target);
    if (lp_proc_live_thread(pid))
        return job.error;
    lp_error_destroy(job.error);
    return NULL;
}
