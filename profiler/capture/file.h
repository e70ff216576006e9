/* The capture as a file: who may write it, and when it is ready to be read. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct lp_capture_output {
    int fd;
    char *path;
    bool is_new;
    char *real_path;   /* without links; NULL unless it is an ordinary file with a name */
    uint64_t old_size; /* when it was opened */
    bool is_displaced; /* the descriptor is a temporary file's, since something has written over the named one */
};

/* Opens the file and locks it against other writers, but leaves what it holds alone, since the program may yet fail
 * to start. On success the caller calls lp_capture_output_close(). */
struct lp_error *lp_capture_output_open(struct lp_capture_output *output, const char *path);

/* The same for a temporary file, which goes however limpet ends. The caller closes `reader` too. */
struct lp_error *lp_capture_output_open_nameless(struct lp_capture_output *output, int *reader);

/* The same for a file that must not exist yet. Returns 0 or an errno value. */
int lp_capture_output_create(struct lp_capture_output *output, const char *path);

/* Where temporary captures go: the first usual folder that can be written, if there is one. The caller frees it. */
char *lp_capture_temporary_folder(void);

/* False once the file has been deleted, moved, or replaced by another. */
bool lp_capture_output_is_in_place(const struct lp_capture_output *output);

bool lp_path_leads_to(const char *path, int fd);

/* The file's present path, or NULL if it has none that will last. The caller frees it. */
char *lp_capture_output_find_path(const struct lp_capture_output *output);

/* Empties the file and makes it private. */
void lp_capture_output_begin(struct lp_capture_output *output);

/* Removes the file if this output made it, and it is in place. */
void lp_capture_output_abandon(const struct lp_capture_output *output);

/* Whether it is a file that can be read as it grows, unlike a pipe. */
bool lp_capture_file_is_regular(int fd);

/* A new descriptor, for reading what is written; or -1. The caller closes it. */
int lp_capture_output_reopen(const struct lp_capture_output *output);

bool lp_capture_file_is_being_written(int fd);

/* 0 if it is unknown. */
uint64_t lp_capture_file_size(int fd);

/* Lets readers in. False if it is not a file that can be read again, such as a pipe. */
bool lp_capture_output_unlock(const struct lp_capture_output *output);

/* The lock lasts until every process that has the descriptor has closed it. */
void lp_capture_output_close(struct lp_capture_output *output);

/* Cuts the file to `size`, and goes on writing from there. Does nothing to a pipe. */
void lp_capture_file_cut(int fd, uint64_t size);

/* Sets disk space aside for the bytes from `offset` on, where that can be done. The file's size stays. */
void lp_capture_file_reserve(int fd, uint64_t offset, uint64_t size);

/* Whether it names a pipe or a device, which may keep lp_capture_file_open() waiting. */
bool lp_capture_path_is_stream(const char *path);

/* The caller closes the descriptor. */
struct lp_error *lp_capture_file_open(const char *path, int *ret);

/* Waits, for up to `patience` nanoseconds, while a collector is finishing the file of a program that has ended. False
 * if the file is still being written. */
bool lp_capture_file_await(int fd, uint64_t root_pid, uint64_t patience);
