#include "injector/linux/obstacles.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbolizer/elf_file.h"

struct status {
    char text[4096];
};

static struct status status_of(uint32_t pid) {
    struct status status;
    lp_proc_read_of(pid, "status", status.text, sizeof status.text);
    return status;
}

/* What follows a label such as "\nUid:"; empty if there is none. */
static const char *field(const struct status *status, const char *label) {
    const char *at = strstr(status->text, label);
    return at ? at + strlen(label) : "";
}

static uint64_t number(const struct status *status, const char *label, int base) {
    return strtoull(field(status, label), NULL, base);
}

/* The first of its real, effective and saved ids that is not `own`; or that. */
static uint64_t other_id(const struct status *status, const char *label, uint64_t own) {
    char *at = (char *)field(status, label);
    for (int i = 0; i < 3 && *at; i++) {
        uint64_t id = strtoull(at, &at, 10);
        if (id != own)
            return id;
    }
    return own;
}

char *lp_running_program(uint32_t pid) {
    char name[4096] = "", *link = lp_format("/proc/%u/exe", lp_proc_live_thread(pid));
    if (readlink(link, name, sizeof name - 1) <= 0)
        lp_proc_read_of(pid, "comm", name, sizeof name);
    free(link);
    char *deleted = strstr(name, " (deleted)");
    return lp_memdup(lp_path_name(name),
                     deleted ? (size_t)(deleted - lp_path_name(name)) : strcspn(lp_path_name(name), "\n"));
}

void lp_list_children(uint32_t pid, lp_pid_list *list) {
    lp_proc_ids all = lp_proc_list(0);
    struct lp_proc_state state;
    LP_VECTOR_EACH (other, &all)
        if (*other != (uint32_t)getpid() && lp_proc_read_state(*other, &state) && state.parent_pid == pid)
            LP_VECTOR_PUSH(list, *other);
    LP_VECTOR_DEINIT(&all);
}

static struct lp_error *of_other_user(uid_t user) {
    const struct passwd *entry = getpwuid(user);
    char *name = entry ? lp_strdup(entry->pw_name) : lp_format("%u", user);
    struct lp_error *error = lp_errorf("it belongs to another user, %s; %s", name,
                                       geteuid() ? "run limpet as that user, or as root"
                                                 : "root needs the capability CAP_SYS_PTRACE for that");
    free(name);
    return error;
}

static struct lp_error *of_yama(bool is_capable) {
    char scope[8];
    lp_proc_read("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
    if (scope[0] == '3')
        return lp_errorf(
            "Yama forbids all tracing until the next boot (kernel.yama.ptrace_scope is 3); use limpet run");
    if (is_capable || (scope[0] != '1' && scope[0] != '2'))
        return NULL;
    return lp_errorf(
        "Yama forbids it (kernel.yama.ptrace_scope is %c); run limpet as root, or set that to 0 with sysctl", scope[0]);
}

static struct lp_error *of_permission(uint32_t tid) {
    struct status own = status_of((uint32_t)getpid()), its = status_of(tid);
    bool is_capable = number(&own, "\nCapEff:", 16) >> CAP_SYS_PTRACE & 1;
    uint64_t user = other_id(&its, "\nUid:", getuid());
    if (!is_capable && user != getuid())
        return of_other_user((uid_t)user);
    if (!is_capable && other_id(&its, "\nGid:", getgid()) != getgid())
        return lp_errorf("it runs with another group; limpet needs the capability CAP_SYS_PTRACE, so run it as root");
    if (!is_capable && number(&its, "\nCapPrm:", 16) & ~number(&own, "\nCapPrm:", 16))
        return lp_errorf("it has capabilities that limpet lacks; limpet needs CAP_SYS_PTRACE, so run it as root");
    char *path = lp_format("/proc/%u/exe", tid);
    bool is_hidden = readlink(path, &(char){0}, 1) < 0;
    free(path);
    if (!is_capable && is_hidden)
        return lp_errorf(
            "it has made itself undumpable, or has changed its user; limpet needs the capability CAP_SYS_PTRACE, so run it as root");
    struct lp_error *error = of_yama(is_capable);
    return error
               ? error
               : lp_errorf(
                     "the system forbids ptrace, by seccomp or a security module; a container needs the capability CAP_SYS_PTRACE");
}

static struct lp_error *of_tracer(uint32_t tracer) {
    char *name = lp_running_program(tracer);
    struct lp_error *error = lp_errorf("it is already traced by %s (pid %u); detach that first", name, tracer);
    free(name);
    return error;
}

static struct lp_error *of_identity(uint32_t pid) {
    struct lp_proc_state state;
    struct status status = status_of(pid);
    if (!lp_proc_read_state(pid, &state))
        return lp_errorf("there is no such process");
    uint32_t leader = (uint32_t)number(&status, "\nTgid:", 10);
    if (leader != pid)
        return lp_errorf("that is a thread; give its process, %u", leader);
    if (state.is_kernels)
        return lp_errorf("it is a part of the kernel");
    if (pid == (uint32_t)getpid())
        return lp_errorf("that is limpet itself");
    return lp_proc_live_thread(pid) ? NULL : lp_errorf("it has ended");
}

static struct lp_error *of_processor(uint32_t tid, struct lp_elf_facts *facts) {
    int fd = lp_proc_open(tid, "exe", O_RDONLY);
    if (fd < 0 || !lp_elf_read_facts(fd, facts))
        *facts = (struct lp_elf_facts){true, true, true};
    if (fd >= 0)
        close(fd);
    return facts->is_64_bit && facts->is_native ? NULL : lp_errorf("it is a 32-bit program; use a 64-bit build");
}

struct lp_error *lp_tracing_obstacle(uint32_t pid) {
    struct lp_error *error = of_identity(pid);
    if (error)
        return error;
    uint32_t tid = lp_proc_live_thread(pid);
    struct status status = status_of(tid);
    if (number(&status, "\nTracerPid:", 10))
        return of_tracer((uint32_t)number(&status, "\nTracerPid:", 10));
    /* To open this takes the same right as to trace. */
    int fd = lp_proc_open(tid, "mem", O_RDWR);
    if (fd < 0)
        return errno == EACCES || errno == EPERM ? of_permission(tid) : lp_errorf("it has ended");
    close(fd);
    return of_processor(tid, &(struct lp_elf_facts){0});
}

bool lp_has_shadow_stack(uint32_t tid) {
    struct status status = status_of(tid);
    const char *features = field(&status, "\nx86_Thread_features:");
    return strncmp(features + strspn(features, " \t"), "shstk", strlen("shstk")) == 0;
}

bool lp_shares_namespace(uint32_t tid, const char *kind) {
    struct stat own, its;
    char *own_path = lp_format("/proc/self/ns/%s", kind), *its_path = lp_format("/proc/%u/ns/%s", tid, kind);
    bool is_shared = stat(own_path, &own) != 0 || stat(its_path, &its) != 0 || own.st_ino == its.st_ino;
    free(own_path);
    free(its_path);
    return is_shared;
}

struct lp_error *lp_attach_obstacle(uint32_t pid) {
    struct lp_elf_facts facts;
    uint32_t tid = lp_proc_live_thread(pid);
    struct lp_error *error = lp_tracing_obstacle(pid);
    if (error || (error = of_processor(tid, &facts)))
        return error;
    if (!facts.has_interpreter && !facts.has_soname)
        return lp_errorf("it is statically linked, and so cannot load the agent; --stacks shows where it stands");
    if (lp_has_shadow_stack(tid))
        return lp_errorf("it has a shadow stack, which forbids the calls that limpet would give it; use limpet run");
    return NULL;
}

struct lp_error *lp_hold_failure(uint32_t pid, int error) {
    if (error == ETIMEDOUT)
        return lp_errorf(
            "one of its threads does not stop, and may be waiting for a disk or in vfork; try again later");
    struct lp_error *obstacle = lp_tracing_obstacle(pid);
    return obstacle ? obstacle : error == ESRCH ? lp_errorf("it has ended") : of_permission(lp_proc_live_thread(pid));
}
