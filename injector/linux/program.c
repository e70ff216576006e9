#include "injector/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "elf_machine.h"
#include "symbolizer/elf_file.h"
#include "wire/linux/loader_check.h"

static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

char *lp_program_find(const char *name) {
    if (strchr(name, '/'))
        return is_file(name) ? lp_strdup(name) : NULL;
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        char *path = lp_format("%.*s%s%s", length, at, length ? "/" : "", name);
        if (is_file(path) && access(path, X_OK) == 0)
            return path;
        free(path);
        at += length;
        if (!*at)
            return NULL;
    }
}

static size_t read_file(const char *path, uint64_t offset, void *bytes, size_t size) {
    int fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return 0;
    ssize_t got = pread(fd, bytes, size, (off_t)offset);
    close(fd);
    return got > 0 ? (size_t)got : 0;
}

static struct lp_error *missing_interpreter(const char *path) {
    struct lp_loader_check check = {.read = read_file};
    const char *interpreter = check.interpreter;
    if (!lp_find_interpreter(&check, path))
        return lp_errorf(
            "cannot run %s: the dynamic loader that it names is missing; it may be built for another system", path);
    if (strchr(interpreter, '\r'))
        return lp_errorf("cannot run %s: its #! line ends in a carriage return; save it with Unix line endings", path);
    return lp_errorf("cannot run %s: its interpreter %s is missing; install it, or mend the #! line", path,
                     interpreter);
}

static struct lp_error *not_found(const char *name) {
    char *path = lp_program_find(name);
    struct lp_error *error;
    if (path)
        error = missing_interpreter(path);
    else if (strchr(name, '/'))
        error = lp_errorf("cannot run %s: there is no such file; check the path", name);
    else if (is_file(name))
        error = lp_errorf("cannot run %s: it is not on the PATH; for the file in this folder, write ./%s", name, name);
    else
        error = lp_errorf("cannot run %s: it is not on the PATH; install it, or give its path", name);
    free(path);
    return error;
}

bool lp_program_is_executable(const char *path) {
    return access(path, X_OK) == 0;
}

struct lp_error *lp_program_failure(const char *name, int exec_error, int *exit_status) {
    *exit_status = exec_error == ENOENT ? LP_EXIT_NOT_FOUND : LP_EXIT_CANNOT_RUN;
    struct stat status;
    if (exec_error == ENOENT)
        return not_found(name);
    if (strchr(name, '/') && stat(name, &status) == 0 && S_ISDIR(status.st_mode))
        return lp_errorf("cannot run %s: it is a folder; name the program in it", name);
    if (exec_error == EACCES)
        return lp_errorf("cannot run %s: it is not executable; use chmod +x, or run it through its interpreter", name);
    return lp_errorf("cannot run %s: %s", name, strerror(exec_error));
}

static bool gains_privileges(const char *path) {
    struct stat status;
    struct statvfs volume;
    if (stat(path, &status) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
        (statvfs(path, &volume) == 0 && volume.f_flag & ST_NOSUID))
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
           (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* A forecast, from the libc that lies beside the loader. The agent judges the one that the program does load. */
static bool has_old_glibc(struct lp_loader_check *check, const char *path) {
    if (!lp_read_elf_header(check, path) || !lp_find_loader(check, path) || strcmp(check->loader, LP_USUAL_LOADER) == 0)
        return false;
    char *loader = realpath(check->loader, NULL);
    if (!loader)
        return false;
    char *libc = lp_format("%.*slibc.so.6", (int)(lp_path_name(loader) - loader), loader);
    int fd = is_file(libc) ? open(libc, O_RDONLY | O_CLOEXEC) : -1;
    bool is_old = fd >= 0 && !lp_elf_exports(fd, "_dl_find_object");
    if (fd >= 0)
        close(fd);
    free(libc);
    free(loader);
    return is_old;
}

static struct lp_program_obstacle obstacle_in_binary(const char *path) {
    struct lp_loader_check check = {.read = read_file};
    struct lp_elf_facts facts;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_elf = fd >= 0 && lp_elf_read_facts(fd, &facts);
    if (fd >= 0)
        close(fd);
    if (is_elf && !facts.is_64_bit)
        return (struct lp_program_obstacle){"32-bit-program", "is a 32-bit program", "use a 64-bit build",
                                            facts.has_interpreter};
    if (is_elf && !facts.is_native)
        return (struct lp_program_obstacle){"foreign-program", "is built for another processor",
                                            "use a build for this one", true};
    if (is_elf && !facts.has_interpreter && !facts.has_soname)
        return (struct lp_program_obstacle){"static-program", "is statically linked", "link it dynamically"};
    bool rejects_agent = lp_loader_rejects_agent(&check, path, LP_USUAL_LOADER, LP_ELF_MACHINE);
    if (rejects_agent || has_old_glibc(&check, path))
        return (struct lp_program_obstacle){"foreign-program", "needs another C library than glibc 2.35 or later",
                                            "use a build for this system's glibc", rejects_agent};
    if (gains_privileges(path))
        return (struct lp_program_obstacle){"setuid-program", "gains privileges (setuid, setgid or capabilities)",
                                            "run limpet as the user that it becomes, or profile a copy"};
    return (struct lp_program_obstacle){0};
}

char *lp_program_binary(const char *name) {
    char *path = lp_program_find(name);
    struct lp_loader_check check = {.read = read_file};
    const char *binary = path ? lp_binary_behind(&check, path) : NULL;
    char *copy = binary && is_file(binary) ? lp_strdup(binary) : NULL;
    free(path);
    return copy;
}

struct lp_program_obstacle lp_program_obstacle(const char *name) {
    char *binary = lp_program_binary(name);
    struct lp_program_obstacle obstacle = binary ? obstacle_in_binary(binary) : (struct lp_program_obstacle){0};
    free(binary);
    return obstacle;
}
