#include "cli/attachment.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/recorder.h"
#include "injector/attach.h"

struct job {
    struct lp_recorder recorder; /* first, so that it leads to the job */
    struct lp_attachment *attachment;
    struct lp_attacher attacher;
    pthread_t thread;
    bool has_thread;

    /* The thread's, until it has been joined. */
    struct lp_error *error;
    lp_pid_list touched;
    LP_VECTOR(char *) refusals;
};

static bool add_listener(void *station, int fd) {
    return lp_station_add_listener(station, fd);
}

static struct lp_error *attach_to(struct job *job, uint32_t pid, enum lp_attach_failure *ret) {
    struct lp_error *error = lp_attach(&job->attacher, pid, ret);
    if (!error || *ret == LP_ATTACH_HALFWAY)
        LP_VECTOR_PUSH(&job->touched, pid);
    return error;
}

static bool is_followed(uint32_t pid) {
    struct lp_standing standing = {0};
    lp_error_destroy(lp_control(pid, LP_ORDER_NONE, NULL, &standing));
    return standing.collector_pid == (uint32_t)getpid();
}

/* A process is listed once its parent is recorded, so that one which is born in between is followed or found. */
static void attach_to_descendants(struct job *job) {
    lp_pid_list pids = {0};
    lp_list_children(job->attachment->pid, &pids);
    for (size_t i = 0; i < pids.count && !lp_recorder_is_told_to_end(); i++) {
        enum lp_attach_failure failure;
        uint32_t pid = pids.items[i];
        struct lp_error *error = is_followed(pid) ? NULL : attach_to(job, pid, &failure);
        if (error && failure != LP_ATTACH_GONE && !is_followed(pid)) {
            char *name = lp_running_program(pid);
            LP_VECTOR_PUSH(&job->refusals, lp_format("%s (pid %u) was not recorded: %s", name, pid, error->message));
            free(name);
        }
        lp_error_destroy(error);
        lp_list_children(pid, &pids);
    }
    LP_VECTOR_DEINIT(&pids);
}

static void announce(const struct job *job) {
    const struct lp_attachment *attachment = job->attachment;
    if (!attachment->options->is_quiet)
        lp_say("recording %s (pid %u)%s%s; Ctrl-C detaches", job->recorder.program, attachment->pid,
               attachment->duration ? " for " : "",
               attachment->duration ? lp_show_time(attachment->duration).text : "");
}

static uint64_t cpu_time_of(const lp_pid_list *pids) {
    uint64_t total = 0;
    LP_VECTOR_EACH (pid, pids)
        total += lp_os_cpu_usage(*pid).total;
    return total;
}

static void *attend(void *context) {
    struct job *job = context;
    struct lp_attachment *attachment = job->attachment;
    enum lp_attach_failure failure;
    job->error = attach_to(job, attachment->pid, &failure);
    attachment->is_stuck = job->error && failure == LP_ATTACH_STUCK;
    if (!job->error) {
        if (attachment->takes_tree)
            attach_to_descendants(job);
        announce(job);
        uint64_t start = lp_os_now(), used = cpu_time_of(&job->touched);
        lp_recorder_await_end(attachment->duration);
        /* It takes a little to go back to sleep. */
        uint64_t more = cpu_time_of(&job->touched) - used;
        attachment->was_idle = more < job->touched.count * LP_MILLISECOND && lp_os_now() - start >= LP_SECOND / 2;
    }
    lp_collector_stop(job->recorder.collector);
    return NULL;
}

static void detach_from(struct job *job, uint32_t pid, struct lp_catalog *catalog) {
    struct lp_error *error = lp_detach(&job->attacher, pid);
    if (error)
        lp_catalog_warn(catalog, 0, "not-detached", "the hooks stay in pid %u, where they pass their calls on: %s", pid,
                        error->message);
    lp_error_destroy(error);
}

static void detach_from_all(void *context, struct lp_catalog *catalog) {
    struct job *job = context;
    if (job->has_thread) {
        lp_recorder_cut_short(job->thread);
        pthread_join(job->thread, NULL);
    }
    job->attachment->was_idle &= catalog->processes.count - 1 == job->touched.count; /* no child was born */
    LP_VECTOR_EACH (refusal, &job->refusals)
        lp_catalog_warn(catalog, 0, "not-attached", "%s", *refusal);
    for (size_t id = 1; id < catalog->processes.count; id++)
        if (catalog->processes.items[id].ending == LP_ENDING_STILL_RUNNING && catalog->processes.items[id].pid)
            LP_VECTOR_PUSH(&job->touched, catalog->processes.items[id].pid);
    struct lp_map done = {0};
    for (size_t i = 0; i < job->touched.count; i++) {
        uint32_t pid = job->touched.items[i];
        if (lp_map_get(&done, pid))
            continue;
        lp_map_put(&done, pid, true);
        detach_from(job, pid, catalog);
        lp_list_children(pid, &job->touched); /* one that is not recorded may have inherited the hooks */
    }
    lp_map_deinit(&done);
    /* A program that has not taken the agent still has it in LD_PRELOAD, and the loader would complain. */
    job->attacher.leaves_copies = catalog->unrecorded.count > 0;
    lp_attacher_deinit(&job->attacher);
}

static struct lp_error *run(struct lp_recorder *recorder) {
    struct job *job = (struct job *)recorder;
    job->attacher = (struct lp_attacher){lp_station_address(recorder->station),
                                         lp_station_settings(recorder->station),
                                         &recorder->planner,
                                         job->attachment->forces,
                                         add_listener,
                                         recorder->station};
    int refusal = pthread_create(&job->thread, NULL, attend, job);
    job->has_thread = refusal == 0;
    if (refusal) {
        job->error = lp_errorf("limpet cannot start a thread: %s", strerror(refusal));
        lp_collector_stop(recorder->collector);
    }
    lp_recorder_run(recorder);
    if (job->error)
        return lp_errorf("cannot attach to %u: %s", recorder->pid, job->error->message);
    lp_recorder_tell(recorder);
    return NULL;
}

struct lp_error *lp_attachment_record(struct lp_attachment *attachment) {
    lp_recorder_harden();
    char *program = lp_running_program(attachment->pid);
    struct job job = {.attachment = attachment};
    job.recorder =
        (struct lp_recorder){attachment->options, .program = program, .pid = attachment->pid,
                             .summarizes = !attachment->options->is_quiet, .detacher = {detach_from_all, &job}};
    struct lp_error *error = lp_recorder_record(&job.recorder, run);
    LP_VECTOR_EACH (refusal, &job.refusals)
        free(*refusal);
    LP_VECTOR_DEINIT(&job.refusals);
    LP_VECTOR_DEINIT(&job.touched);
    lp_error_destroy(job.error);
    free(program);
    return error;
}
