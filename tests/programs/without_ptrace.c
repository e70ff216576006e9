// usage: without_ptrace PROGRAM [ARG...]
#include <errno.h>

#include "filters.h"

int main(int argc, char **argv) {
    forbid(SYS_ptrace, SECCOMP_RET_ERRNO | EPERM);
    return argc < 2 || execv(argv[1], argv + 1);
}
