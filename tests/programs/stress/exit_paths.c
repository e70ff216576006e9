// Ends in every way but returning: _exit (which must not flush stdio), exit from another thread, main
// calling pthread_exit, and abort. Shells, linkers such as mold, thread pools and assert do these.
// status: -6
// records: 8000
// scanned: no
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *then_exit) {
    for (int i = 0; i < 2000; i++) {
        free(malloc(100 + i));
        for (volatile int n = 0; n < 10000; n++) {
        }
    }
    if (then_exit)
        exit(4);
    return NULL;
}

static void end_by(const char *way) {
    pthread_t thread;
    printf("output buffered before %s\n", way);
    pthread_create(&thread, NULL, work, strcmp(way, "thread exit") == 0 ? &thread : NULL);
    if (strcmp(way, "pthread_exit") == 0)
        pthread_exit(NULL); // The process ends when its last thread does.
    pthread_join(thread, NULL);
    _exit(3);
}

int main(int argc, char **argv) {
    static const struct {
        const char *way;
        int code;
    } cases[] = {{"_exit", 3}, {"thread exit", 4}, {"pthread_exit", 0}};
    if (argc > 1)
        end_by(argv[1]);
    for (int i = 0; i < 3; i++) {
        int status = -1;
        if (fork() == 0)
            _exit(execl(argv[0], argv[0], cases[i].way, (char *)NULL));
        wait(&status);
        printf("%s: wait status %#x\n", cases[i].way, status);
        fflush(stdout);
        if (!WIFEXITED(status) || WEXITSTATUS(status) != cases[i].code)
            return 1;
    }
    work(NULL);
    abort();
}
