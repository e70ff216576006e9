/* The agent (agent/linux/bare.c) passes the program's name, and reads the answer from descriptor 3. */
#include "cli/collect.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/memory.h"
#include "cli/linux/monitor.h"
#include "cli/recorder.h"
#include "injector/launch.h"
#include "wire/linux/handshake.h"

/* Returns only in the collector. With no launcher, its parent stays as its monitor. */
static void fork_collector(uint32_t pid) {
    struct lp_monitor monitor = {.program = pid, .stderr_use = LP_STDERR_FOR_WARNINGS};
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, children cannot be waited for */
    if (lp_monitor_fork(&monitor) == 0)
        return;
    prctl(PR_SET_NAME, "lp-monitor");
    close(LP_ADDRESS_FD);
    lp_monitor_run(&monitor);
    if (monitor.death)
        lp_monitor_recover_capture(&monitor);
    lp_monitor_deinit(&monitor);
    _exit(0);
}

char *lp_collect_set_out(uint32_t pid, const char *word) {
    if (fcntl(LP_ADDRESS_FD, F_SETFD, FD_CLOEXEC) != 0)
        return NULL;
    lp_launch_reserve_standard_streams();
    lp_recorder_detach();
    lp_launch_release_descriptors();
    fork_collector(pid);
    return lp_strdup(word ? word : "program");
}

bool lp_collect_split(const char *text, lp_words *words) {
    wordexp_t found;
    if (wordexp(text, &found, WRDE_NOCMD) != 0)
        return false;
    for (size_t i = 0; i < found.we_wordc; i++)
        LP_VECTOR_PUSH(words, lp_strdup(found.we_wordv[i]));
    wordfree(&found);
    return true;
}

void lp_collect_answer(const struct lp_station *station) {
    /* The program's stderr may be a pipe whose reader waits for it to close. */
    lp_monitor_redirect_stderr();
    lp_os_write_all(LP_ADDRESS_FD, lp_station_address(station), sizeof(struct lp_address));
    close(LP_ADDRESS_FD);
}
