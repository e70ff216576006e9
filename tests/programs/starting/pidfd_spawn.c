// pidfd_spawn CALL PROGRAM: runs the program with an empty environment, and ends with its status. With -DLIBRARY this
// is those two calls for a libc that lacks them. Like libc's, they pass no hook on their way.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "testing.h"

__typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;

#ifdef LIBRARY
#define DEFINE(name, model)                                                                                            \
    int name(int *ret, const char *path, const posix_spawn_file_actions_t *actions,                                    \
             const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) {                \
        __typeof__(posix_spawn) *spawn = dlsym(dlopen("libc.so.6", RTLD_NOW), #model);                                 \
        pid_t child;                                                                                                   \
        int error = spawn(&child, path, actions, attributes, arguments, environment);                                  \
        *ret = error ? -1 : (int)syscall(SYS_pidfd_open, child, 0);                                                    \
        return error;                                                                                                  \
    }
DEFINE(pidfd_spawn, posix_spawn)
DEFINE(pidfd_spawnp, posix_spawnp)
#else
int main(int count, char **words) {
    CHECK(count == 3);
    __typeof__(posix_spawn) *spawn = strcmp(words[1], "pidfd_spawnp") == 0 ? pidfd_spawnp : pidfd_spawn;
    int pidfd;
    siginfo_t end;
    CHECK(spawn(&pidfd, words[2], NULL, NULL, words + 2, (char *[]){NULL}) == 0);
    CHECK(waitid(P_PIDFD, (id_t)pidfd, &end, WEXITED) == 0);
    return end.si_status;
}
#endif
