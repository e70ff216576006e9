// Daemonises, closes every descriptor it does not know, then reuses low and high numbers for a
// file that nobody else may write to or close. OpenSSH and sudo call closefrom; shells dup2 high.
// records: 20000
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void serve(int report) {
    static const int high[] = {10, 63, 100, 198, 255, 256, 512, 900, 1000, 1022, 1023};
    int bad = 0;
    alarm(30);
    dup2(report, 1);
    closefrom(3);
    for (int fd = 3; fd < 10; fd++)
        bad += open("journal", O_WRONLY | O_CREAT | O_APPEND, 0600) != fd;
    for (int i = 0; i < 11; i++)
        bad += dup2(3, high[i]) != high[i];
    for (int i = 0; i < 20000; i++) {
        free(malloc(100 + i));
        for (volatile int n = 0; n < 3000; n++) {
        }
    }
    for (int i = 0; i < 11; i++)
        bad += write(high[i], "x", 1) != 1;
    printf("descriptor surprises: %d\n", bad);
    exit(0);
}

int main(void) {
    int report[2];
    if (pipe(report) != 0)
        return 2;
    if (fork() == 0) {
        setsid();
        if (fork() == 0)
            serve(report[1]);
        _exit(0);
    }
    close(report[1]);
    wait(NULL);
    int surprises = -1;
    FILE *from_daemon = fdopen(report[0], "r");
    int fields = fscanf(from_daemon, "descriptor surprises: %d", &surprises);
    while (fgetc(from_daemon) != EOF) {
    } // End of file: the daemon is gone.
    struct stat journal = {0};
    stat("journal", &journal);
    printf("surprises %d, journal %ld bytes\n", surprises, (long)journal.st_size);
    return fields != 1 || surprises != 0 || journal.st_size != 11;
}
