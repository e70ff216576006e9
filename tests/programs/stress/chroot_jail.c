// Moves into an empty root with no /proc, /tmp or libraries, works there, and expects it to stay
// empty. Postfix, vsftpd and BIND chroot like this.
// records: 10000
// scanned: no
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *arg) {
    for (int i = 0; i < 5000; i++) {
        free(malloc(100 + i));
        for (volatile int n = 0; n < 5000; n++) {
        }
    }
    return arg;
}

int main(void) {
    if (mkdir("jail", 0700) != 0 || chroot("jail") != 0 || chdir("/") != 0) {
        puts("chroot needs root");
        return 77;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        work(NULL);
        exit(0);
    }
    int status = -1, files = 0;
    wait(&status);
    DIR *root = opendir("/");
    for (struct dirent *entry; (entry = readdir(root));)
        files += entry->d_name[0] != '.';
    printf("worker status %d, files in the jail: %d\n", status, files);
    return status != 0 || files != 0;
}
