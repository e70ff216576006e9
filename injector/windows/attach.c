/* A remote thread loads the agent, which does the rest itself. limpet suspends nothing, so its death can leave nothing
 * suspended. */
#include "injector/attach.h"

#include "base/memory.h"
#include "base/windows/processes.h"
#include "injector/thread_stacks.h"
#include "injector/windows/ticket.h"

enum {
    ACCESS = PROCESS_CREATE_THREAD | PROCESS_QUERY_INFORMATION | PROCESS_VM_OPERATION | PROCESS_VM_READ |
             PROCESS_VM_WRITE | PROCESS_DUP_HANDLE | SYNCHRONIZE,
    PATIENCE_MS = 30000
};

/* An administrator has it, but it is off. */
static void claim_debug_privilege(void) {
    HANDLE token;
    TOKEN_PRIVILEGES wanted = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token))
        return;
    if (LookupPrivilegeValueW(NULL, L"SeDebugPrivilege", &wanted.Privileges[0].Luid))
        AdjustTokenPrivileges(token, FALSE, &wanted, 0, NULL, NULL);
    CloseHandle(token);
}

static struct lp_error *open_process(uint32_t pid, HANDLE *ret) {
    claim_debug_privilege();
    *ret = OpenProcess(ACCESS, FALSE, pid);
    if (!*ret && GetLastError() == ERROR_ACCESS_DENIED)
        return lp_errorf("access is denied: it is protected, or is another user's or an administrator's");
    struct lp_error *error =
        !*ret || WaitForSingleObject(*ret, 0) != WAIT_TIMEOUT ? lp_errorf("there is no such process")
        : lp_process_is_32_bit(*ret)                          ? lp_errorf("it is a 32-bit program; use a 64-bit build")
        : lp_user_of_process(*ret) != lp_user_of_process(GetCurrentProcess())
            ? lp_errorf("it is another user's, and could not reach the collector; run limpet as that user")
            : NULL;
    if (error)
        lp_close_handle(*ret);
    return error;
}

struct lp_error *lp_attach_obstacle(uint32_t pid) {
    if (pid == GetCurrentProcessId())
        return lp_errorf("that is limpet itself");
    HANDLE process;
    struct lp_error *error = open_process(pid, &process);
    if (!error)
        CloseHandle(process);
    return error;
}

char *lp_running_program(uint32_t pid) {
    return lp_process_file_name(pid);
}

void lp_list_children(uint32_t pid, lp_pid_list *list) {
    lp_process_list all = lp_list_processes();
    LP_VECTOR_EACH (process, &all)
        if (process->parent == pid && process->pid != GetCurrentProcessId())
            LP_VECTOR_PUSH(list, process->pid);
    LP_VECTOR_DEINIT(&all);
}

static struct lp_error *explain(DWORD outcome) {
    static const char *const reasons[LP_OUTCOME_COUNT] = {
        [LP_OUTCOME_KILLED] = "the agent's thread was ended from outside",
        [LP_OUTCOME_NO_COLLECTOR] = "it cannot reach the collector's pipe, as in a sandbox",
        [LP_OUTCOME_TAKEN] = "limpet is already recording it; end that recording first",
        [LP_OUTCOME_BUSY] = "one of its threads stays inside the allocator",
        [LP_OUTCOME_NO_MEMORY] = "it has no memory to spare",
    };
    if (outcome >= LP_OUTCOME_COUNT)
        return lp_errorf("it cannot load the agent: %s", lp_reason_for(outcome - LP_OUTCOME_COUNT).text);
    return reasons[outcome] ? lp_errorf("%s", reasons[outcome]) : NULL;
}

static struct lp_error *run_errand(HANDLE process, struct lp_ticket *ticket) {
    struct lp_planted_loader loader = {0};
    HANDLE thread =
        lp_plant_loader(process, ticket, &loader)
            ? CreateRemoteThread(process, NULL, 0, (LPTHREAD_START_ROUTINE)loader.code, loader.ticket, 0, NULL)
            : NULL;
    DWORD outcome = LP_OUTCOME_KILLED;
    struct lp_error *error = thread ? NULL : lp_errorf("it takes no thread from outside: %s", lp_last_reason().text);
    bool is_stuck = thread && WaitForSingleObject(thread, PATIENCE_MS) != WAIT_OBJECT_0;
    if (is_stuck)
        error = lp_errorf("its loader has been busy for %d seconds, as in a deadlock", PATIENCE_MS / 1000);
    else if (thread && GetExitCodeThread(thread, &outcome))
        error = explain(outcome);
    if (loader.code && !is_stuck)
        VirtualFreeEx(process, loader.code, 0, MEM_RELEASE);
    lp_close_handle(thread);
    return error;
}

static struct lp_error *send_errand(const struct lp_attacher *attacher, uint32_t pid, enum lp_errand errand) {
    struct lp_ticket ticket;
    HANDLE process;
    struct lp_error *error = lp_ticket_init(&ticket, attacher->collector_address);
    if (error || (error = open_process(pid, &process)))
        return error;
    ticket.errand = errand;
    ticket.parent_pid = errand == LP_ERRAND_ATTACH ? lp_process_parent_of(pid) : 0;
    error = run_errand(process, &ticket);
    CloseHandle(process);
    return error;
}

struct lp_error *lp_attach(struct lp_attacher *attacher, uint32_t pid, enum lp_attach_failure *ret) {
    struct lp_error *error = send_errand(attacher, pid, LP_ERRAND_ATTACH);
    *ret = error && !lp_process_is_running(pid) ? LP_ATTACH_GONE : LP_ATTACH_OTHER;
    return error;
}

struct lp_error *lp_detach(struct lp_attacher *attacher, uint32_t pid) {
    struct lp_error *error =
        lp_process_has_module(pid, LP_AGENT_NAME) ? send_errand(attacher, pid, LP_ERRAND_DETACH) : NULL;
    if (!error || lp_process_is_running(pid))
        return error;
    lp_error_destroy(error);
    return NULL;
}

/* The agent is never copied here. */
void lp_attacher_deinit(struct lp_attacher *attacher) {
    LP_VECTOR_DEINIT(&attacher->copies);
}

struct lp_error *lp_thread_stacks_take(uint32_t pid, const struct lp_symbol_options *symbols, lp_thread_stacks *ret) {
    (void)pid;
    (void)symbols;
    *ret = (lp_thread_stacks){0};
    return lp_errorf("limpet does not show them on Windows");
}

void lp_thread_stacks_deinit(lp_thread_stacks *stacks) {
    LP_VECTOR_DEINIT(stacks);
}
