#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/recorder.h"

void lp_recorder_detach(void) {
    setsid();
    prctl(PR_SET_NAME, "limpet-collect");
    lp_recorder_harden();
}

void lp_recorder_harden(void) {
    /* It ends when the program does. A signal meant for every process of a job or a user must not cost the capture,
     * and a full disk or a closed pipe is an error like any other. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);

    /* It holds a descriptor for each process and each module. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
}

bool lp_recorder_is_told_to_end(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT));
}
