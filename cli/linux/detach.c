#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/os.h"
#include "base/units.h"
#include "cli/recorder.h"

/* By which one thread ends another's wait. */
enum {
    WAKING_SIGNAL = SIGUSR1
};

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
    lp_os_raise_descriptor_limit();
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
}

bool lp_recorder_is_told_to_end(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT));
}

void lp_recorder_await_end(uint64_t duration) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, WAKING_SIGNAL};
    sigset_t endings;
    sigemptyset(&endings);
    for (size_t i = 0; i < LP_COUNT(numbers); i++)
        sigaddset(&endings, numbers[i]);
    for (uint64_t start = lp_os_now(), passed = 0; !duration || passed < duration; passed = lp_os_now() - start) {
        uint64_t left = duration ? LP_MIN(duration - passed, LP_SECOND) : LP_SECOND;
        if (sigtimedwait(&endings, NULL, &(struct timespec){(time_t)(left / LP_SECOND), (long)(left % LP_SECOND)}) > 0)
            return;
    }
}

void lp_recorder_cut_short(pthread_t thread) {
    pthread_kill(thread, WAKING_SIGNAL);
}
