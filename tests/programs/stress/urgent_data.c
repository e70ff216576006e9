// Owns a socket, so that urgent data sends it SIGURG, and has no handler for that. Its sleep goes on.
// samples: no
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "testing.h"

int main(void) {
    int ends[2];
    char byte;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (send(ends[1], "!", 1, MSG_OOB) != 1 || recv(ends[0], &byte, 1, MSG_OOB) != 1) {
        puts("this kernel has no urgent data on Unix sockets");
        return 77;
    }
    CHECK(fcntl(ends[0], F_SETOWN, getpid()) == 0);
    if (fork() == 0) {
        usleep(20000);
        _exit(send(ends[1], "!", 1, MSG_OOB) != 1);
    }
    int result = usleep(100000);
    wait(NULL);
    printf("usleep gave %d, and %zd byte was urgent\n", result, recv(ends[0], &byte, 1, MSG_OOB));
    return result;
}
