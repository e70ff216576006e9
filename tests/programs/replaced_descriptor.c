// A thread sleeps in a transfer that is partly done, and another puts a different file under its descriptor.
// usage: replaced_descriptor write|send|recv|sendfile|idle
// It answers each line of the input. On "replace" it does that, lets the transfer go on, and answers with the number of
// bytes that went to or came from the wrong file.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include "testing.h"

enum {
    SIZE = 4 << 20
};

static const char *mode;
static char bytes[SIZE];
static int ends[2], source;

static bool is(const char *name) {
    return strcmp(mode, name) == 0;
}

static void *transfer(void *unused) {
    long result = is("recv")       ? recv(ends[1], bytes, 8, MSG_WAITALL)
                  : is("sendfile") ? sendfile(ends[1], source, NULL, SIZE)
                                   : write(ends[1], bytes, SIZE);
    CHECK(result > 0);
    return unused;
}

static void *drain(void *unused) {
    static char sink[SIZE];
    while (read(ends[0], sink, sizeof sink) > 0)
        continue;
    return unused;
}

static int file_of_size(off_t size) {
    int file = memfd_create("file", 0);
    CHECK(ftruncate(file, size) == 0);
    return file;
}

static long replace(pthread_t thread) {
    int other[2], count = 0;
    CHECK((is("idle") ? pipe(other) : socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, other)) == 0);
    int file = file_of_size(is("sendfile") ? SIZE : 0);
    if (is("recv"))
        CHECK(write(other[1], bytes, 4) == 4);
    CHECK(dup(ends[1]) >= 0); // the first file stays open
    CHECK(dup2(is("write") || is("sendfile") ? file : other[0], is("sendfile") ? source : ends[1]) >= 0);
    pthread_t reader;
    CHECK(is("recv") ? write(ends[0], bytes, 4) == 4 : pthread_create(&reader, NULL, drain, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && ioctl(other[is("recv") ? 0 : 1], FIONREAD, &count) == 0);
    return is("recv") ? 4 - count : count + lseek(file, 0, SEEK_CUR);
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    CHECK(argc == 2);
    mode = argv[1];
    source = file_of_size(SIZE);
    CHECK((is("write") || is("idle") ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
    if (is("recv"))
        CHECK(write(ends[0], bytes, 4) == 4);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, transfer, NULL) == 0);
    for (char line[16]; fgets(line, sizeof line, stdin);)
        dprintf(STDOUT_FILENO, "%ld\n", line[0] == 'r' ? replace(thread) : 0);
    return 0;
}
