/* The calls that send a signal to one thread (lp_signals_before_sending() in agent/linux/signals.h). */
#include "agent/linux/next.h"
#include "agent/linux/signals.h"

LP_EXPORT int raise(int number) {
    lp_signals_before_sending(number, true);
    return LP_NEXT(raise)(number);
}

/* Only its latest version: the one before has other results. */
LP_EXPORT int pthread_kill(pthread_t thread, int number) {
    lp_signals_before_sending(number, thread == pthread_self());
    return LP_NEXT(pthread_kill)(thread, number);
}

LP_EXPORT int pthread_sigqueue(pthread_t thread, int number, const union sigval value) {
    lp_signals_before_sending(number, thread == pthread_self());
    return LP_NEXT(pthread_sigqueue)(thread, number, value);
}

LP_EXPORT int tgkill(pid_t pid, pid_t tid, int number) {
    lp_signals_before_sending(number, lp_self.thread && lp_self.thread->tid == (uint32_t)tid);
    return LP_NEXT(tgkill)(pid, tid, number);
}
