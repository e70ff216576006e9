/* Questions about other processes. Ownership: the caller frees every returned string. Context: any thread. */
#pragma once

#include "base/vector.h"
#include "base/windows/system.h"

struct lp_listed_process {
    uint32_t pid, parent;
};

typedef LP_VECTOR(struct lp_listed_process) lp_process_list;

/* The caller releases it. A parent that has ended is 0, since its number may have been given out again. */
lp_process_list lp_list_processes(void);

/* 0 if unknown. */
uint32_t lp_process_parent_of(uint32_t pid);

/* NULL if unknown. */
char *lp_process_path(HANDLE process);

/* Empty if unknown. */
char *lp_process_file_name(uint32_t pid);

bool lp_process_is_running(uint32_t pid);

bool lp_process_has_module(uint32_t pid, const char *name);

bool lp_runs_under_wine(void);
