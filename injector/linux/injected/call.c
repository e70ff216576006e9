/* A call that the tracer has a thread make (injector/linux/remote.h). */
#include "injector/linux/injected/injected.h"
#include "injector/linux/injected/kernel.h"

/* A trap would do harm: the kernel resets the program's action for it, if that is blocked or ignored. */
static void notify_tracer(int signal) {
    long pid = lp_kernel(SYS_getpid, 0, 0, 0, 0, 0), tid = lp_kernel(SYS_gettid, 0, 0, 0, 0, 0);
    lp_kernel(SYS_tgkill, (uint64_t)pid, (uint64_t)tid, (uint64_t)signal, 0, 0);
    lp_change_mask(SIG_UNBLOCK, (uint64_t)1 << (signal - 1));
}

void lp_injected_call(struct lp_call_request *request) {
    long (*function)(uint64_t, uint64_t) = (long (*)(uint64_t, uint64_t))request->function;
    request->result = function ? function(request->arguments[0], request->arguments[1])
                               : lp_enter_kernel(request->number, (const long *)request->arguments);
    notify_tracer(request->signal);

    /* The tracer has died or given up. The return through the frame makes the kernel forget how a sleep goes on, so
     * the sleep comes first. A sample of the call above must not end it. */
    if (request->resumes_sleep) {
        lp_change_mask(SIG_SETMASK, *request->frame.mask | lp_mask_of_samples());
        *request->frame.result = lp_kernel(SYS_restart_syscall, 0, 0, 0, 0, 0);
        *request->frame.pc += LP_SYSTEM_CALL_SIZE;
    }
}
