// Takes stock of its own children, threads and descriptors. Init processes such as tini reap until
// ECHILD, Python counts threads before fork, and LVM reports descriptors that it did not open.
// records: 10000
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int entries(const char *path) {
    int count = 0;
    DIR *dir = opendir(path);
    for (struct dirent *entry; (entry = readdir(dir));)
        count += entry->d_name[0] != '.';
    closedir(dir);
    return count;
}

int main(void) {
    for (int i = 0; i < 3; i++)
        if (fork() == 0)
            _exit(0);
    int reaped = 0;
    while (wait(NULL) > 0)
        reaped++;
    int childless = errno == ECHILD;
    for (int i = 0; i < 10000; i++) {
        free(malloc(100 + i));
        for (volatile int n = 0; n < 5000; n++) {
        }
    }
    int threads = entries("/proc/self/task");
    printf("reaped %d, then ECHILD: %d\n", reaped, childless);
    printf("threads: %d\n", threads);
    printf("lowest free descriptor: %d\n", dup(1));
    printf("descriptors: %d\n", entries("/proc/self/fd"));
    return reaped != 3 || !childless || threads != 1;
}
