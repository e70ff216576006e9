// usage: unpacks file|memfd|fd LIBRARY, or unpacks stay LIBRARY
// Loads a copy of the library that is gone at once, as JNI loaders do, and calls entry(). The last way loads the
// library itself, and calls entry() for each byte of stdin, which it then echoes.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "testing.h"

static void *load_copy(const char *way, const char *library) {
    char path[64] = "./unpackedXXXXXX";
    int fd = !strcmp(way, "file") ? mkstemp(path) : memfd_create("plugin", 0);
    if (strcmp(way, "file") != 0)
        snprintf(path, sizeof path, strcmp(way, "fd") ? "/proc/self/fd/%d" : "/dev/fd/%d", fd);
    CHECK(sendfile(fd, open(library, O_RDONLY), NULL, 1 << 24) > 0);
    void *handle = dlopen(path, RTLD_NOW);
    close(fd);
    unlink(path);
    return handle;
}

int main(int count, char **words) {
    CHECK(count == 3);
    int stays = !strcmp(words[1], "stay");
    void *handle = stays ? dlopen(words[2], RTLD_NOW) : load_copy(words[1], words[2]);
    CHECK(handle);
    void (*entry)(void) = (void (*)(void))dlsym(handle, "entry");
    if (!stays)
        entry();
    for (char byte; stays && read(0, &byte, 1) == 1; CHECK(write(1, &byte, 1) == 1))
        entry();
    _exit(0);
}
