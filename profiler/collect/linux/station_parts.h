/* What the files that make up the station share. */
#pragma once

#include <pthread.h>

#include "profiler/collect/linux/door.h"
#include "profiler/collect/linux/exec_watch.h"
#include "profiler/collect/linux/orders.h"
#include "profiler/collect/linux/shared_memory.h"
#include "profiler/collect/linux/watch.h"
#include "profiler/collect/station.h"

struct lp_station {
    struct lp_settings settings;
    struct lp_shared_memory memory;
    struct lp_door door;
    struct lp_watch watch;
    struct lp_exec_watch execs;
    struct lp_orders orders;
    uint32_t starter_pid;
    int stop_fd, warm_perf_fd;
    bool is_open;
    pthread_t thread;
};
