#include "injector/windows/launch.h"

#include <errno.h>

#include "base/memory.h"
#include "base/windows/start.h"
#include "injector/program.h"

enum {
    NEEDS_ELEVATION = 740
};

/* Each program parses its own command line, so it gets the very text that limpet was given. */
static DWORD create(struct lp_suspended_program *program, const char *first_word) {
    wchar_t *line = lp_allocated(_wcsdup(lp_command_line_from(first_word))), *path = lp_widen(program->path);
    for (wchar_t *at = path; (at = wcschr(at, L'/'));)
        *at = L'\\';
    STARTUPINFOW own;
    GetStartupInfoW(&own);
    STARTUPINFOW start = {sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES | (own.dwFlags & STARTF_USESHOWWINDOW),
                          own.wShowWindow,
                          own.cbReserved2,
                          own.lpReserved2,
                          GetStdHandle(STD_INPUT_HANDLE),
                          GetStdHandle(STD_OUTPUT_HANDLE),
                          GetStdHandle(STD_ERROR_HANDLE)};
    bool is_made = CreateProcessW(path, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &start, &program->child);
    DWORD error = is_made ? 0 : GetLastError();
    free(path);
    free(line);
    return error;
}

static struct lp_error *explain(const char *name, DWORD error, int *exit_status) {
    if (error == ERROR_BAD_EXE_FORMAT || error == ERROR_EXE_MACHINE_TYPE_MISMATCH || lp_program_obstacle(name).code)
        return lp_program_failure(name, ENOEXEC, exit_status);
    *exit_status = LP_EXIT_CANNOT_RUN;
    return lp_errorf("cannot run %s: %s%s", name, lp_reason_for(error).text,
                     error == NEEDS_ELEVATION ? "; run limpet as an administrator" : "");
}

struct lp_error *lp_suspended_program_init(struct lp_suspended_program *program, char **command,
                                           const char *collector_address, int *exit_status) {
    struct lp_ticket ticket;
    struct lp_error *error = lp_ticket_init(&ticket, collector_address);
    *program = (struct lp_suspended_program){.path = error ? NULL : lp_program_find(command[0])};
    if (!program->path)
        return error ? error : lp_program_failure(command[0], ENOENT, exit_status);
    DWORD failure = create(program, command[0]);
    if (failure || !program->child.hProcess) {
        error = explain(command[0], failure ? failure : ERROR_BAD_EXE_FORMAT, exit_status);
    } else if (!lp_process_is_32_bit(program->child.hProcess) && !lp_inject_at_start(&program->child, &ticket)) {
        error = lp_errorf("cannot load the agent into %s: %s; a protected program cannot be recorded", command[0],
                          lp_last_reason().text);
        lp_suspended_program_cancel(program);
    }
    if (error)
        lp_suspended_program_deinit(program);
    return error;
}

void lp_suspended_program_resume(const struct lp_suspended_program *program) {
    ResumeThread(program->child.hThread);
}

/* A protected process may refuse to be ended, and must then not stay suspended. */
void lp_suspended_program_cancel(const struct lp_suspended_program *program) {
    if (!TerminateProcess(program->child.hProcess, LP_EXIT_CANNOT_RUN))
        lp_suspended_program_resume(program);
}

uint32_t lp_suspended_program_deinit(struct lp_suspended_program *program) {
    DWORD status = LP_EXIT_CANNOT_RUN;
    if (program->child.hProcess && WaitForSingleObject(program->child.hProcess, INFINITE) == WAIT_OBJECT_0)
        GetExitCodeProcess(program->child.hProcess, &status);
    lp_close_handle(program->child.hThread);
    lp_close_handle(program->child.hProcess);
    free(program->path);
    return status;
}

bool lp_launch_was_killed(const struct lp_launch *launch, uint32_t *ret) {
    *ret = (uint32_t)launch->end.wait_status;
    return false;
}

int lp_launch_end_alike(const struct lp_launch *launch) {
    return launch->end.wait_status;
}
