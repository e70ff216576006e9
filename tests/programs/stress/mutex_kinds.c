// Uses recursive, error-checking and robust process-shared mutexes, and a condition variable on the
// monotonic clock (which glibc's older symbol version lacks). LMDB, Apache httpd and libuv use these.
// samples: no
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int failed;

static void expect(const char *what, int got, int want) {
    printf("%s: %d\n", what, got);
    failed |= got != want;
}

static pthread_mutex_t *make(int type, int robust) {
    pthread_mutex_t *mutex = mmap(NULL, sizeof *mutex, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attr;
    pthread_mutexattr_init(&attr);
    pthread_mutexattr_settype(&attr, type);
    pthread_mutexattr_setrobust(&attr, robust);
    pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(mutex, &attr);
    return mutex;
}

int main(void) {
    pthread_mutex_t *recursive = make(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
    pthread_mutex_t *checked = make(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    pthread_mutex_t *robust = make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_lock(recursive);
    expect("recursive relock", pthread_mutex_lock(recursive), 0);
    expect("unlock when not held", pthread_mutex_unlock(checked), EPERM);
    pthread_mutex_lock(checked);
    expect("checked relock", pthread_mutex_lock(checked), EDEADLK);
    expect("checked trylock", pthread_mutex_trylock(checked), EBUSY);

    if (fork() == 0)
        _exit(pthread_mutex_lock(robust));
    wait(NULL);
    expect("owner died", pthread_mutex_lock(robust), EOWNERDEAD);
    pthread_mutex_unlock(robust);
    expect("never repaired", pthread_mutex_lock(robust), ENOTRECOVERABLE);

    pthread_cond_t cond;
    pthread_condattr_t attr;
    pthread_condattr_init(&attr);
    pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
    expect("cond init", pthread_cond_init(&cond, &attr), 0);
    struct timespec due, now;
    clock_gettime(CLOCK_MONOTONIC, &due);
    long long ns = due.tv_sec * 1000000000LL + due.tv_nsec + 60000000;
    due = (struct timespec){ns / 1000000000, ns % 1000000000};
    expect("timed wait", pthread_cond_timedwait(&cond, checked, &due), ETIMEDOUT);
    clock_gettime(CLOCK_MONOTONIC, &now);
    expect("waited in full", now.tv_sec * 1000000000LL + now.tv_nsec >= ns, 1);
    return failed;
}
