/* What /proc says. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads a small file as a string, cut to fit. It is empty if the file cannot be read. */
void lp_proc_read(const char *path, char *text, size_t size);

struct lp_proc_state {
    char letter; /* as ps shows it */
    uint32_t parent_pid, thread_count;
    int wait_status; /* of a zombie; 0 if the caller may not know it */
};

bool lp_proc_read_state(uint32_t pid, struct lp_proc_state *ret);

/* The number behind each name in the process's status file, or 0. The names end with NULL. */
void lp_proc_status_fields(uint32_t pid, const char *const *names, uint64_t *ret);
