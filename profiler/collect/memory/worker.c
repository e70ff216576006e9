#include "profiler/collect/memory/worker.h"

static void run(struct lp_task *task) {
    task->run(task);
    task->is_done = true;
}

/* NULL once the worker is closing and has none left. */
static struct lp_task *take_task(struct lp_worker *worker) {
    pthread_mutex_lock(&worker->lock);
    while (!worker->first && !worker->is_closing)
        pthread_cond_wait(&worker->has_news, &worker->lock);
    struct lp_task *task = worker->first;
    if (task)
        worker->first = task->next;
    pthread_mutex_unlock(&worker->lock);
    return task;
}

static void *work(void *worker) {
    for (struct lp_task *task; (task = take_task(worker));)
        run(task);
    return NULL;
}

static void release(struct lp_worker *worker) {
    pthread_cond_destroy(&worker->has_news);
    pthread_mutex_destroy(&worker->lock);
    *worker = (struct lp_worker){0};
}

static bool start(struct lp_worker *worker) {
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->has_news, NULL);
    worker->has_thread = pthread_create(&worker->thread, NULL, work, worker) == 0;
    if (!worker->has_thread)
        release(worker);
    return worker->has_thread;
}

void lp_worker_add(struct lp_worker *worker, struct lp_task *task) {
    task->is_done = false;
    task->next = NULL;
    if (!worker->has_thread && !start(worker)) {
        run(task);
        return;
    }
    pthread_mutex_lock(&worker->lock);
    if (worker->first)
        worker->last->next = task;
    else
        worker->first = task;
    worker->last = task;
    pthread_cond_signal(&worker->has_news);
    pthread_mutex_unlock(&worker->lock);
}

void lp_worker_finish(struct lp_worker *worker) {
    if (!worker->has_thread)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->is_closing = true;
    pthread_cond_signal(&worker->has_news);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    release(worker);
}
