// Blocks in each kind of call for a known time.
#define _GNU_SOURCE
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "testing.h"

FRAME static void await_child(void) {
    int ends[2];
    char byte;
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        usleep(100000);
        _exit(write(ends[1], "x", 1) != 1);
    }
    CHECK(read(ends[0], &byte, 1) == 1);
    CHECK(waitpid(-1, NULL, 0) > 0);
    fsync(ends[1]);
}

FRAME static void idle(void) {
    struct epoll_event event;
    poll(NULL, 0, 30);
    select(0, NULL, NULL, NULL, &(struct timeval){0, 30000});
    epoll_wait(epoll_create1(0), &event, 1, 30);
}

FRAME static void talk(void) {
    struct sockaddr_un address = {AF_UNIX, "socket"};
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(server, (struct sockaddr *)&address, sizeof address) == 0 && listen(server, 1) == 0);
    CHECK(connect(client, (struct sockaddr *)&address, sizeof address) == 0 && accept(server, NULL, NULL) >= 0);
}

int main(void) {
    await_child();
    idle();
    talk();
    return 0;
}
