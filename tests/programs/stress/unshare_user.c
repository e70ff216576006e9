// Enters a new user namespace, which the kernel grants only to a single-threaded process.
// unshare(1), rootless Podman and Chromium's sandbox do this.
// records: 10000
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void work(void) {
    for (int i = 0; i < 5000; i++) {
        free(malloc(100 + i));
        for (volatile int n = 0; n < 5000; n++) {
        }
    }
}

int main(void) {
    work();
    if (unshare(CLONE_NEWUSER) != 0) {
        int error = errno;
        printf("no user namespace: %s\n", strerror(error));
        return error == EINVAL ? 1 : 77;
    }
    work();
    puts("worked in a new user namespace");
    return 0;
}
