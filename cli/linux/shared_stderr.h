/* The stderr that limpet shares with the program. The reader of a pipe or a socket waits for every writer to close it,
 * so limpet lets go once the program has, and opens it again for what it has to say. Context: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct lp_shared_stderr {
    uint32_t program;
    struct stat identity;
    int path_fd;           /* O_PATH, which counts as no writer; or -1 */
    uint64_t closed_since; /* by the program; or 0 */
    uint32_t other_writer; /* the process that was last seen to hold it in the program's place; or 0 */
    bool is_released;
};

/* Whether stderr is a pipe or a socket. */
bool lp_stderr_has_reader(void);

void lp_shared_stderr_init(struct lp_shared_stderr *stream, uint32_t program);
void lp_shared_stderr_deinit(struct lp_shared_stderr *stream);

/* Lets go if the program has closed its stderr or pointed it at /dev/null, as a daemon does, and none of its
 * descendants holds the stream. The program must live on: many close it just before they exit, and the summary must
 * still follow. Call it several times a second while the program runs. */
void lp_shared_stderr_keep_for_summary(struct lp_shared_stderr *stream);

/* Where no summary follows: keeps it only while the program does, and only if it could not be opened again. */
void lp_shared_stderr_keep_for_warnings(struct lp_shared_stderr *stream);

/* Makes descriptor 2 lead to it again or, if nobody reads it any more, to the terminal. */
void lp_shared_stderr_reopen(struct lp_shared_stderr *stream);
