#include "profiler/collect/linux/socket_file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"

static _Noreturn void be_janitor(const char *path, int pipe_end) {
    prctl(PR_SET_NAME, "lp-janitor"); /* so that `pkill limpet` spares it */
    dup2(pipe_end, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    char nothing;
    lp_os_read_all(STDIN_FILENO, &nothing, 1);
    unlink(path);
    _exit(0);
}

void lp_socket_file_init(struct lp_socket_file *file, const struct sockaddr_un *name) {
    *file = (struct lp_socket_file){.name = *name, .janitor = -1, .janitors_parent = getpid(), .hold = -1};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    file->janitor = fork();
    if (file->janitor == 0)
        be_janitor(name->sun_path, ends[0]);
    if (file->janitor > 0)
        setpgid(file->janitor, file->janitor); /* out of reach of a kill of the job */
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[0]);
    file->hold = ends[1];
}

void lp_socket_file_release(struct lp_socket_file *file) {
    if (file->hold >= 0)
        close(file->hold);
    file->hold = -1;
}

void lp_socket_file_remove(struct lp_socket_file *file) {
    unlink(file->name.sun_path);
    /* Where SIGCHLD is ignored, the pid of a janitor that has died may be another's by now. */
    if (file->janitor > 0 && file->janitors_parent == getpid() && waitpid(file->janitor, NULL, WNOHANG) == 0) {
        kill(file->janitor, SIGKILL);
        waitpid(file->janitor, NULL, 0);
    }
    file->janitor = -1;
    lp_socket_file_release(file);
}
