// Only the kernel has the pointers: in epoll's data, in a timer's value, and as the alternate signal stack.
// lost: 7 0
// valgrind: 65576, since it does not ask the kernel
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "leaks.h"

FRAME static void work(void) {
    int poller = epoll_create1(0), kept = eventfd(0, 0), closed = eventfd(0, 0);
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, kept, &(struct epoll_event){EPOLLIN, {malloc(11)}}) == 0);
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, closed, &(struct epoll_event){EPOLLIN, {malloc(7)}}) == 0);
    close(closed);

    timer_t timer;
    struct sigevent event = {.sigev_value.sival_ptr = malloc(22), .sigev_signo = SIGUSR1};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = malloc(65536), .ss_size = 65536}, NULL) == 0);
}

int main(void) {
    work();
    scrub();
    return 0;
}
