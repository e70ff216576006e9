// Sleeps in system calls that a stop cuts short, one thread for each. A child is at their other ends.
// usage: cut_calls CASE...
// The child answers each line of the input. On "some" it lets each call get a little further, and on "rest" all the
// way. Each call's result is then printed behind its name.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>

#include "testing.h"
#include "watched_call.h"

enum {
    SIZE = 1 << 20,
    THIRD = SIZE / 3
};

static unsigned char pattern[SIZE];

static void use_pipe(int *ends) {
    int both[2];
    CHECK(pipe(both) == 0);
    ends[0] = both[1], ends[1] = both[0];
}

static void use_unix(int *ends) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
}

static void use_datagrams(int *ends) {
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
}

static void use_tcp(int *ends) {
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0), room = 65536;
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &room, sizeof room) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &room, sizeof room) == 0);
    CHECK(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) == 0);
    CHECK(connect(ends[0], (void *)&address, sizeof address) == 0 && (ends[1] = accept(listener, NULL, NULL)) >= 0);
    close(listener);
}

static void use_terminal(int *ends) {
    struct termios mode;
    ends[1] = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(unlockpt(ends[1]) == 0 && (ends[0] = open(ptsname(ends[1]), O_RDWR | O_NOCTTY)) >= 0);
    CHECK(tcgetattr(ends[0], &mode) == 0);
    cfmakeraw(&mode);
    mode.c_cc[VMIN] = 10;
    CHECK(tcsetattr(ends[0], TCSANOW, &mode) == 0);
}

static long by_write(int fd) {
    return write(fd, pattern, SIZE);
}

static long by_bare_write(int fd) {
    return enter_kernel_watching_registers(SYS_write, fd, (long)pattern, SIZE, 0);
}

static long by_send(int fd) {
    return send(fd, pattern, SIZE, 0);
}

static long by_timed_send(int fd) {
    CHECK(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1000}, sizeof(struct timeval)) == 0);
    return by_send(fd);
}

static const struct iovec PARTS[] = {
    {pattern, 7}, {NULL, 0}, {pattern + 7, SIZE / 2 - 7}, {pattern + SIZE / 2, SIZE / 2}};

static long by_writev(int fd) {
    struct iovec parts[4];
    memcpy(parts, PARTS, sizeof parts);
    long result = writev(fd, parts, 4);
    CHECK(memcmp(parts, PARTS, sizeof parts) == 0);
    return result;
}

static long by_sendmsg(int fd) {
    return sendmsg(fd, &(struct msghdr){.msg_iov = (void *)PARTS, .msg_iovlen = 4}, 0);
}

static long by_sendmmsg(int fd) {
    struct mmsghdr messages[] = {{{.msg_iov = (void *)PARTS, .msg_iovlen = 3}},
                                 {{.msg_iov = (void *)&PARTS[3], .msg_iovlen = 1}}};
    return sendmmsg(fd, messages, 2, 0) == 2 ? (long)messages[0].msg_len + messages[1].msg_len : 0;
}

static long by_sendfile(int fd) {
    off_t offset = 0;
    int file = memfd_create("pattern", 0);
    CHECK(by_write(file) == SIZE);
    long result = sendfile(fd, file, &offset, 2 * (size_t)SIZE);
    CHECK(offset == result);
    return result;
}

static long by_splice(int fd) {
    int ends[2];
    CHECK(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, SIZE) >= SIZE && by_write(ends[1]) == SIZE);
    return splice(ends[0], NULL, fd, NULL, 2 * (size_t)SIZE, 0);
}

// Each call only fills the pipe.
static long by_vmsplice(int fd) {
    long done = 0;
    for (long moved; done < SIZE; done += moved)
        CHECK((moved = vmsplice(fd, &(struct iovec){pattern + done, (size_t)(SIZE - done)}, 1, 0)) > 0);
    return done;
}

// Like the first, the next call must find the error, or it would raise SIGPIPE.
static long until_reset(int fd) {
    long result = by_write(fd);
    return result > 0 && result < SIZE && by_write(fd) < 0 && errno == ECONNRESET;
}

static long until_closed(int fd) {
    long result = by_write(fd);
    return result > 0 && result < SIZE;
}

static _Thread_local volatile sig_atomic_t signals_handled;

static void count_signal(int number) {
    signals_handled += number != 0;
}

static long until_sigpipe(int fd) {
    signal(SIGPIPE, count_signal);
    return until_closed(fd) && signals_handled == 1;
}

// signal() asks for calls to be restarted, which does not hold for one that has made progress.
static long until_signal(int fd) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    signal(SIGUSR1, count_signal);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    return until_closed(fd) && signals_handled == 1;
}

static void *write_stream(void *stream) {
    fwrite(pattern, 1, SIZE, stream);
    return NULL;
}

// libc unlocks the stream as the cancelled thread is unwound.
static long until_cancelled(int fd) {
    int ends[2];
    pthread_t writer;
    void *result;
    use_pipe(ends);
    FILE *stream = fdopen(ends[0], "w");
    CHECK(setvbuf(stream, NULL, _IONBF, 0) == 0 && pthread_create(&writer, NULL, write_stream, stream) == 0);
    CHECK(read(fd, &(char){0}, 1) == 0 && pthread_cancel(writer) == 0 && pthread_join(writer, &result) == 0);
    return result == PTHREAD_CANCELED && ftrylockfile(stream) == 0;
}

static long checked(const char *bytes, long count) {
    CHECK(count > 0 && memcmp(bytes, pattern, (size_t)count) == 0);
    return count;
}

static long by_read(int fd) {
    char bytes[32];
    return checked(bytes, read(fd, bytes, sizeof bytes));
}

static long by_low_water(int fd) {
    CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &(int){10}, sizeof(int)) == 0);
    return by_read(fd);
}

static long by_recv(int fd) {
    char bytes[12];
    return checked(bytes, recv(fd, bytes, sizeof bytes, MSG_WAITALL));
}

static long by_peek(int fd) {
    char bytes[12];
    return checked(bytes, recv(fd, bytes, sizeof bytes, MSG_WAITALL | MSG_PEEK));
}

static long until_end(int fd) {
    char bytes[32];
    return checked(bytes, recv(fd, bytes, sizeof bytes, MSG_WAITALL));
}

static long by_recvmsg(int fd) {
    char bytes[32];
    struct cmsghdr control[4];
    struct iovec parts[] = {{bytes, 5}, {bytes + 5, sizeof bytes - 5}};
    struct msghdr message = {NULL, 0, parts, 2, control, sizeof control};
    long result = checked(bytes, recvmsg(fd, &message, MSG_WAITALL));
    CHECK(message.msg_controllen == CMSG_SPACE(sizeof(int)) && control->cmsg_type == SCM_RIGHTS && !message.msg_flags);
    return result;
}

static long by_recvmmsg(int fd) {
    char bytes[12];
    struct iovec parts[] = {{bytes, 2}, {bytes + 2, 2}, {bytes + 4, 8}};
    struct mmsghdr messages[3] = {0};
    for (int i = 0; i < 3; i++)
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &parts[i], .msg_iovlen = 1};
    int count = recvmmsg(fd, messages, 3, 0, NULL);
    CHECK(recv(fd, bytes, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN);
    return count == 3 ? checked(bytes, (long)messages[0].msg_len + messages[1].msg_len + messages[2].msg_len) : 0;
}

// Of two events, one is there at once, and one comes when the other end is closed.
static long by_io_getevents(int fd) {
    aio_context_t context = 0;
    struct iocb polls[] = {{.aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = (unsigned)fd, .aio_buf = POLLOUT},
                           {.aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = (unsigned)fd, .aio_buf = POLLIN}};
    struct io_event events[2] = {0};
    if (syscall(SYS_io_setup, 2, &context) != 0)
        return errno == ENOSYS || errno == EPERM ? 2 : 0;
    CHECK(syscall(SYS_io_submit, context, 2, (struct iocb *[]){polls, polls + 1}) == 2);
    long result = syscall(SYS_io_getevents, context, 2, 2, events, NULL);
    CHECK(result < 2 || (events[0].obj == (uintptr_t)polls && events[1].obj == (uintptr_t)(polls + 1)));
    return result;
}

// What the child does at the other end.
enum step {
    FIRST,
    SOME,
    REST
};

static void take(int fd, enum step step) {
    static unsigned char bytes[SIZE];
    long start = step == REST ? THIRD : 0, end = step == REST ? SIZE : step == SOME ? THIRD : 0;
    for (long count; start < end; start += count) {
        count = read(fd, bytes, (size_t)(end - start));
        if (count <= 0)
            return;
        CHECK(memcmp(bytes, pattern + start, (size_t)count) == 0);
    }
}

static void give(int fd, enum step step) {
    CHECK(write(fd, pattern + 2 * step, step == REST ? 8 : 2) > 0 || errno == EPIPE || errno == ECONNREFUSED);
}

static void give_descriptor(int fd, enum step step) {
    struct cmsghdr control[2] = {{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}}; // the standard input
    struct msghdr message = {NULL, 0, &(struct iovec){pattern + 4, 8}, 1, control, CMSG_SPACE(sizeof fd)};
    if (step == REST)
        sendmsg(fd, &message, 0);
    else
        give(fd, step);
}

static void hang_up(int fd, enum step step) {
    if (step == REST)
        close(fd);
}

static void give_and_hang_up(int fd, enum step step) {
    give(fd, step);
    hang_up(fd, step);
}

static void send_signal(int fd, enum step step) {
    (void)fd;
    if (step == REST)
        kill(getppid(), SIGUSR1);
}

static struct call {
    const char *name;
    void (*connect)(int *ends);
    long (*make)(int fd);
    void (*answer)(int fd, enum step step);
    int ends[2];
    long result;
} CALLS[] = {
    {"pipe-write", use_pipe, by_write, take},
    {"pipe-registers", use_pipe, by_bare_write, take},
    {"pipe-writev", use_pipe, by_writev, take},
    {"pipe-vmsplice", use_pipe, by_vmsplice, take},
    {"pipe-closed", use_pipe, until_sigpipe, hang_up},
    {"pipe-signal", use_pipe, until_signal, send_signal},
    {"pipe-cancelled", use_unix, until_cancelled, hang_up},
    {"terminal-write", use_terminal, by_write, take},
    {"terminal-read", use_terminal, by_read, give},
    {"unix-write", use_unix, by_write, take},
    {"unix-timed-send", use_unix, by_timed_send, take},
    {"unix-sendmmsg", use_unix, by_sendmmsg, take},
    {"unix-splice", use_unix, by_splice, take},
    {"unix-closed", use_unix, until_closed, hang_up},
    {"unix-recvmsg", use_unix, by_recvmsg, give_descriptor},
    {"unix-low-water", use_unix, by_low_water, give},
    {"unix-end", use_unix, until_end, give_and_hang_up},
    {"tcp-send", use_tcp, by_send, take},
    {"tcp-timed-send", use_tcp, by_timed_send, take},
    {"tcp-sendmsg", use_tcp, by_sendmsg, take},
    {"tcp-sendfile", use_tcp, by_sendfile, take},
    {"tcp-reset", use_tcp, until_reset, hang_up},
    {"tcp-recv", use_tcp, by_recv, give},
    {"tcp-peek", use_tcp, by_peek, give},
    {"recvmmsg", use_datagrams, by_recvmmsg, give},
    {"io_getevents", use_unix, by_io_getevents, hang_up},
};

static struct call *chosen[sizeof CALLS / sizeof *CALLS];
static int chosen_count;

static void *make_call(void *argument) {
    struct call *call = argument;
    call->result = call->make(call->ends[0]);
    if (call->answer == take && call->result < SIZE)
        close(call->ends[0]);
    return NULL;
}

static void answer_all(enum step step) {
    for (int i = 0; i < chosen_count; i++)
        chosen[i]->answer(chosen[i]->ends[1], step);
}

// Its ends stay open until the parent is done.
static void serve(int to_parent) {
    signal(SIGPIPE, SIG_IGN);
    answer_all(FIRST);
    for (char line[16]; fgets(line, sizeof line, stdin); dprintf(STDOUT_FILENO, "done\n"))
        if (line[0] != '\n')
            answer_all(line[0] == 's' ? SOME : REST);
    _exit((int)read(to_parent, &(char){0}, 1));
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (unsigned i = 0; i < SIZE; i++)
        pattern[i] = (unsigned char)(i * 2654435761U >> 24);
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof CALLS / sizeof *CALLS; k++)
            if (strcmp(argv[i], CALLS[k].name) == 0)
                chosen[chosen_count++] = &CALLS[k];
    CHECK(chosen_count > 0 && chosen_count == argc - 1);
    for (int i = 0; i < chosen_count; i++)
        chosen[i]->connect(chosen[i]->ends);
    int lifeline[2];
    use_unix(lifeline);
    pid_t child = fork();
    close(lifeline[child ? 1 : 0]);
    for (int i = 0; i < chosen_count; i++)
        close(chosen[i]->ends[child ? 1 : 0]);
    if (!child)
        serve(lifeline[1]);

    sigset_t for_one;
    sigemptyset(&for_one);
    sigaddset(&for_one, SIGUSR1);
    sigprocmask(SIG_BLOCK, &for_one, NULL);
    pthread_t threads[sizeof CALLS / sizeof *CALLS];
    for (int i = 1; i < chosen_count; i++)
        CHECK(pthread_create(&threads[i], NULL, make_call, chosen[i]) == 0);
    make_call(chosen[0]);
    for (int i = 1; i < chosen_count; i++)
        pthread_join(threads[i], NULL);
    close(lifeline[0]);
    int status;
    CHECK(wait(&status) == child && status == 0);
    for (int i = 0; i < chosen_count; i++)
        printf("%s %ld\n", chosen[i]->name, chosen[i]->result);
    return 0;
}
