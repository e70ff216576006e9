/* What /proc says. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/vector.h"

/* A file of the process's folder, or -1. */
int lp_proc_open(uint32_t pid, const char *name, int flags);

/* Reads a small file as a string, cut to fit. It is empty if the file cannot be read. */
void lp_proc_read(const char *path, char *text, size_t size);

/* The same for a file of the process's folder. */
void lp_proc_read_of(uint32_t pid, const char *name, char *text, size_t size);

struct lp_proc_state {
    char letter; /* as ps shows it */
    uint32_t parent_pid, thread_count;
    uint64_t start_ticks; /* since the system started */
    bool is_kernels;      /* a thread that never runs the program's code */
    bool is_ending;       /* it is past its exit, if not yet a zombie */
    int wait_status;      /* of a zombie; 0 if the caller may not know it */
};

bool lp_proc_read_state(uint32_t pid, struct lp_proc_state *ret);

/* The number behind each name in the process's status file, or 0. The names end with NULL. */
void lp_proc_status_fields(uint32_t pid, const char *const *names, uint64_t *ret);

/* Its id in the innermost pid namespace. */
uint32_t lp_proc_inner_id(uint32_t tid);

typedef LP_VECTOR(uint32_t) lp_proc_ids;

/* The threads of a process, or all the processes for 0. The caller releases the list. */
lp_proc_ids lp_proc_list(uint32_t pid);

/* The first thread that has not ended, or 0. */
uint32_t lp_proc_live_thread(uint32_t pid);
