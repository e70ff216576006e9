// usage: forbids_listing COMMAND...
// Runs a command under a seccomp filter that kills it for listing a folder.
#include "filters.h"

int main(int argc, char **argv) {
    CHECK(argc > 1);
    forbid(SYS_getdents64, SECCOMP_RET_KILL_PROCESS);
    return execvp(argv[1], argv + 1);
}
