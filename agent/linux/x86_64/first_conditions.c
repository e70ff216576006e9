/* A program that was linked for the first layout of a condition, or without versions, must get libc's first functions:
 * its other calls do. */
#include "agent/linux/dynamic.h"
#include "agent/linux/next.h"

int lp_first_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
int lp_first_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline);
__asm__(".symver lp_first_cond_wait, pthread_cond_wait@GLIBC_2.2.5\n"
        ".symver lp_first_cond_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");

LP_EXPORT int lp_first_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    __typeof__(pthread_cond_wait) *wait = lp_object_old_function(LP_NEXT(libc), "pthread_cond_wait");
    return wait(condition, mutex);
}

LP_EXPORT int lp_first_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                      const struct timespec *deadline) {
    __typeof__(pthread_cond_timedwait) *wait = lp_object_old_function(LP_NEXT(libc), "pthread_cond_timedwait");
    return wait(condition, mutex, deadline);
}
