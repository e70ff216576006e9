#include "profiler/symbols/resolver.h"

#include <pthread.h>
#include <time.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/symbols/module_file.h"
#include "profiler/symbols/module_names.h"

struct job {
    uint32_t frame;
    uint64_t address;
    struct lp_module_names *names;
};

/* One location of a frame, or a warning if `frame` is 0. */
struct answer {
    uint32_t frame, line;
    char *text, *file;
    struct lp_extent extent;
};

typedef LP_VECTOR(struct job) job_list;
typedef LP_VECTOR(struct answer) answer_list;

struct module {
    struct lp_module_names *names; /* NULL until it is provided; then the worker's alone */
    LP_VECTOR(uint32_t) waiting_frames;
};

struct lp_resolver {
    struct lp_catalog *catalog;
    const struct lp_symbol_options *options;
    LP_VECTOR(struct module) modules;
    size_t frames_seen, frames_asked;

    pthread_t worker;
    bool has_worker;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_jobs, has_finished;
    job_list jobs;
    answer_list answers;
    size_t frames_answered;
    bool is_closing;
};

static void answer(struct lp_resolver *resolver, const struct job *job) {
    struct lp_symbols symbols = lp_module_names_find(job->names, job->address);
    const char *trouble = lp_module_names_new_trouble(job->names);

    pthread_mutex_lock(&resolver->lock);
    for (const struct lp_symbol *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++) {
        char *file = symbol->file ? lp_strdup(symbol->file) : NULL;
        LP_VECTOR_PUSH(&resolver->answers,
                       {job->frame, symbol->line, lp_strdup(symbol->function), file, symbols.extent});
    }
    if (trouble)
        LP_VECTOR_PUSH(&resolver->answers, {.text = lp_strdup(trouble)});
    resolver->frames_answered++;
    pthread_mutex_unlock(&resolver->lock);
}

/* Called and left with the lock held. */
static void work_off_jobs(struct lp_resolver *resolver) {
    job_list jobs = resolver->jobs;
    resolver->jobs = (job_list){0};
    pthread_mutex_unlock(&resolver->lock);
    LP_VECTOR_EACH (job, &jobs)
        answer(resolver, job);
    LP_VECTOR_DEINIT(&jobs);
    pthread_mutex_lock(&resolver->lock);
    pthread_cond_signal(&resolver->has_finished);
}

static void *work(void *argument) {
    struct lp_resolver *resolver = argument;
    pthread_mutex_lock(&resolver->lock);
    while (!resolver->is_closing) {
        if (resolver->jobs.count > 0)
            work_off_jobs(resolver);
        else
            pthread_cond_wait(&resolver->has_jobs, &resolver->lock);
    }
    pthread_mutex_unlock(&resolver->lock);
    return NULL;
}

struct lp_resolver *lp_resolver_create(struct lp_catalog *catalog, const struct lp_symbol_options *options) {
    struct lp_resolver *resolver = LP_NEW(struct lp_resolver);
    resolver->catalog = catalog;
    resolver->options = options;
    pthread_mutex_init(&resolver->lock, NULL);
    pthread_cond_init(&resolver->has_jobs, NULL);
    pthread_cond_init(&resolver->has_finished, NULL);
    resolver->has_worker = pthread_create(&resolver->worker, NULL, work, resolver) == 0;
    return resolver;
}

static void store_answers(struct lp_catalog *catalog, answer_list *answers) {
    LP_VECTOR_EACH (answer, answers) {
        if (answer->frame) {
            uint32_t function = lp_strings_intern(&catalog->strings, answer->text);
            uint32_t file = lp_strings_intern(&catalog->strings, answer->file);
            lp_catalog_add_location(catalog, answer->frame, (struct lp_location){function, file, answer->line});
            catalog->frames.items[answer->frame].extent = answer->extent;
        } else {
            lp_catalog_warn(catalog, 0, "symbols", "%s", answer->text);
        }
        free(answer->text);
        free(answer->file);
    }
    LP_VECTOR_DEINIT(answers);
}

void lp_resolver_destroy(struct lp_resolver *resolver) {
    pthread_mutex_lock(&resolver->lock);
    resolver->is_closing = true;
    pthread_cond_signal(&resolver->has_jobs);
    pthread_mutex_unlock(&resolver->lock);
    if (resolver->has_worker)
        pthread_join(resolver->worker, NULL);

    store_answers(resolver->catalog, &resolver->answers);
    LP_VECTOR_EACH (module, &resolver->modules) {
        lp_module_names_destroy(module->names);
        LP_VECTOR_DEINIT(&module->waiting_frames);
    }
    LP_VECTOR_DEINIT(&resolver->modules);
    LP_VECTOR_DEINIT(&resolver->jobs);
    pthread_cond_destroy(&resolver->has_jobs);
    pthread_cond_destroy(&resolver->has_finished);
    pthread_mutex_destroy(&resolver->lock);
    free(resolver);
}

/* pre: the lock is held. */
static void ask(struct lp_resolver *resolver, uint32_t id) {
    const struct lp_frame *frame = &resolver->catalog->frames.items[id];
    struct module *module = &resolver->modules.items[frame->module];
    if (!module->names) {
        LP_VECTOR_PUSH(&module->waiting_frames, id);
        return;
    }
    LP_VECTOR_PUSH(&resolver->jobs, {id, frame->address, module->names});
    resolver->frames_asked++;
}

bool lp_resolver_postpones(const struct lp_resolver *resolver, uint32_t module) {
    const struct lp_module *entry = &resolver->catalog->modules.items[module];
    return resolver->options->postpones_system &&
           lp_module_file_will_stay(entry, lp_module_real_path(resolver->catalog, entry));
}

void lp_resolver_provide(struct lp_resolver *resolver, uint32_t module, int fd) {
    const struct lp_module *entry = &resolver->catalog->modules.items[module];
    LP_VECTOR_EXTEND(&resolver->modules, resolver->catalog->modules.count);
    struct module *own = &resolver->modules.items[module];
    own->names =
        lp_module_names_create(entry->kind, lp_catalog_text(resolver->catalog, entry->path), fd, resolver->options);

    pthread_mutex_lock(&resolver->lock);
    for (size_t i = 0; i < own->waiting_frames.count; i++)
        ask(resolver, own->waiting_frames.items[i]);
    pthread_mutex_unlock(&resolver->lock);
    LP_VECTOR_DEINIT(&own->waiting_frames);
}

void lp_resolver_exchange(struct lp_resolver *resolver) {
    struct lp_catalog *catalog = resolver->catalog;
    LP_VECTOR_EXTEND(&resolver->modules, catalog->modules.count);
    pthread_mutex_lock(&resolver->lock);
    for (; resolver->frames_seen < catalog->frames.count; resolver->frames_seen++)
        if (catalog->frames.items[resolver->frames_seen].location_count == 0)
            ask(resolver, (uint32_t)resolver->frames_seen);
    if (resolver->jobs.count > 0)
        pthread_cond_signal(&resolver->has_jobs);
    answer_list answers = resolver->answers;
    resolver->answers = (answer_list){0};
    pthread_mutex_unlock(&resolver->lock);
    store_answers(catalog, &answers);
}

/* Waits for a moment at most, and returns how many frames have been answered. */
static size_t await_answers(struct lp_resolver *resolver) {
    uint64_t until = lp_os_calendar_time() + (uint64_t)100 * LP_MILLISECOND;
    struct timespec deadline = {(time_t)(until / LP_SECOND), (long)(until % LP_SECOND)};
    pthread_mutex_lock(&resolver->lock);
    if (!resolver->has_worker)
        work_off_jobs(resolver);
    if (resolver->frames_answered < resolver->frames_asked)
        pthread_cond_timedwait(&resolver->has_finished, &resolver->lock, &deadline);
    size_t answered = resolver->frames_answered;
    pthread_mutex_unlock(&resolver->lock);
    return answered;
}

void lp_resolver_finish(struct lp_resolver *resolver, struct lp_progress progress) {
    lp_resolver_exchange(resolver);
    for (size_t answered; (answered = await_answers(resolver)) < resolver->frames_asked;)
        if (progress.report)
            progress.report(progress.context, answered, resolver->frames_asked);
    lp_resolver_exchange(resolver);
}

void lp_resolve_missing(struct lp_catalog *catalog, const struct lp_symbol_options *options) {
    if (catalog->resolved_frames.count + LP_MARKER_COUNT == catalog->frames.count)
        return;
    struct lp_resolver *resolver = lp_resolver_create(catalog, options);
    lp_resolver_exchange(resolver);
    for (uint32_t id = 0; id < catalog->modules.count; id++) {
        const struct lp_module *module = &catalog->modules.items[id];
        if (resolver->modules.items[id].waiting_frames.count == 0)
            continue;
        const char *path = lp_module_real_path(catalog, module);
        lp_resolver_provide(resolver, id, lp_module_file_open(module->kind, path, &module->build_id));
    }
    lp_resolver_finish(resolver, (struct lp_progress){0});
    lp_resolver_destroy(resolver);
}
