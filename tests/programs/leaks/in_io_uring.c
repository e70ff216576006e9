// The only pointer is the word that goes with a request in flight, where the system offers io_uring.
// lost: 7 0
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "leaks.h"

FRAME static void work(void) {
    struct io_uring_params ring = {0};
    int fd = (int)syscall(SYS_io_uring_setup, 1, &ring);
    keep(malloc(7));
    if (fd < 0)
        return;
    const int rights = PROT_READ | PROT_WRITE;
    char *queue = mmap(NULL, ring.sq_off.array + sizeof(unsigned), rights, MAP_SHARED, fd, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = mmap(NULL, sizeof *entry, rights, MAP_SHARED, fd, IORING_OFF_SQES);
    *entry = (struct io_uring_sqe){
        .opcode = IORING_OP_POLL_ADD, .fd = eventfd(0, 0), .poll_events = POLLIN, .user_data = (size_t)malloc(11)};
    *(unsigned *)(queue + ring.sq_off.tail) = 1;
    CHECK(syscall(SYS_io_uring_enter, fd, 1, 0, 0, NULL, 0) == 1);
}

int main(void) {
    work();
    scrub();
    return 0;
}
