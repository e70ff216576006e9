/* What code outside the profiled program needs from the operating system, beyond ISO C and pthreads.
 * Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/derived_file.h"

/* Comes first in main(). Returns the arguments to use, which are UTF-8 on Windows. */
char **lp_os_start(char **argv);

/* Whether a write has failed only because a pipe's reader has had enough, on a system with no SIGPIPE for that. */
bool lp_os_reader_has_left(FILE *stream);

/* Nanoseconds on a clock that never steps. */
uint64_t lp_os_now(void);

/* Nanoseconds since 1970. */
uint64_t lp_os_calendar_time(void);

/* The nanoseconds between the ticks of the system's scheduler. */
uint64_t lp_os_tick(void);

/* In nanoseconds. */
struct lp_cpu_usage {
    uint64_t total, kernel;
};

/* What a process has used, without its children; zero if it is gone. Pid 0 is the caller. */
struct lp_cpu_usage lp_os_cpu_usage(uint32_t pid);

/* What only a process's parent can be sure to learn. */
struct lp_child_end {
    int wait_status;
    struct lp_cpu_usage usage;
};

void lp_os_sleep(uint64_t nanoseconds);

/* Writes everything, through interruptions and short writes. Returns 0 or an errno value. */
int lp_os_write_all(int fd, const void *bytes, size_t size);

/* Reads until `size` bytes have come, the input ends or an error occurs, and returns how many came. */
size_t lp_os_read_all(int fd, void *bytes, size_t size);

/* The same from a place in a file. Windows moves the descriptor's own place, so a caller keeps to one of the two. */
size_t lp_os_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* Lets other threads and processes go before the calling thread. */
void lp_os_lower_priority(void);

/* How many descriptors this process may have. */
uint64_t lp_os_descriptor_limit(void);

/* Lets it have that many: a shell starts it with fewer. */
void lp_os_raise_descriptor_limit(void);

/* For a descriptor that will be held for long: closes it and gives -1, unless about `reserve` more can be opened. */
int lp_os_keep_descriptor(int fd, unsigned reserve);

/* The width of the terminal behind `stream`, or 0 if it is not a terminal. */
unsigned lp_os_terminal_width(FILE *stream);

bool lp_os_is_same_file(const char *path, const char *other_path);

/* The same number for any descriptor of the same file. */
uint64_t lp_os_file_identity(int fd);

/* Whether it is an ordinary file, and not empty. */
bool lp_os_has_content(const char *path);

/* Whether the file could be written or made now, without doing so. Returns 0 or an errno value. */
int lp_os_try_writing(const char *path);

/* Readers see the old content or the new, and a failure leaves the old. A file that exists keeps its permissions.
 * Returns 0 or an errno value. */
int lp_os_replace_file(const char *path, const void *bytes, size_t size, struct lp_originals originals);

/* The same, but a link or a device of that name is itself replaced. */
int lp_os_swap_in_file(const char *path, const void *bytes, size_t size, struct lp_originals originals);

/* Waits until no other process holds the lock for this file, which need not exist. The second accepts -1. */
int lp_os_lock_beside(const char *path);
void lp_os_unlock(int lock);

/* The name of the program that started this one; empty if it is unknown. The caller frees it. */
char *lp_os_parent_name(void);

/* The full path without symbolic links, or NULL if there is no such file. The caller frees it. */
char *lp_os_real_path(const char *path);

/* The path of the running executable, or NULL. The caller frees it. */
char *lp_os_own_path(void);
