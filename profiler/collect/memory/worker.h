/* A thread for work that the draining of the rings must not wait for. It starts with the first task.
 * Ownership: borrows each task until it is done. Context: the collector's thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* The first member of the structure that has the task's input and result. */
struct lp_task {
    void (*run)(struct lp_task *task);
    struct lp_task *next;
    _Atomic bool is_done; /* from then on the worker leaves it alone */
};

/* A zeroed one is idle. */
struct lp_worker {
    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_news;
    struct lp_task *first, *last;
    bool is_closing;
};

/* Tasks run in this order. If no thread can be had, it runs at once. */
void lp_worker_add(struct lp_worker *worker, struct lp_task *task);

/* Returns once every task is done, and leaves the worker idle. */
void lp_worker_finish(struct lp_worker *worker);
