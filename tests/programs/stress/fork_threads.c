// Forks while other threads allocate and lock; the child allocates too, which glibc allows.
// Python's multiprocessing and Redis's background save do this.
// records: 1000
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int stop;

static void take(void) {
    pthread_mutex_lock(&lock);
}
static void give(void) {
    pthread_mutex_unlock(&lock);
}

static void *churn(void *arg) {
    for (size_t n = 0; !stop; n++) {
        free(malloc(16 + n % 5000));
        if (n % 64 == 0) {
            take();
            give();
        }
    }
    return arg;
}

int main(void) {
    pthread_t threads[2];
    int good = 0, status;
    pthread_atfork(take, give, give);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < 40; i++) {
        pid_t pid = fork();
        if (pid == 0) {
            for (int n = 1; n < 200; n++)
                free(malloc(n * 40));
            exit(i);
        }
        good += waitpid(pid, &status, 0) == pid && WIFEXITED(status) && WEXITSTATUS(status) == i;
    }
    stop = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("children that exited properly: %d\n", good);
    return good != 40;
}
