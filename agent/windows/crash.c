#include "agent/windows/crash.h"

#include "agent/crash_record.h"
#include "agent/windows/area.h"
#include "agent/windows/detours.h"

static const DWORD CXX_EXCEPTION = 0xe06d7363, CLR_EXCEPTION = 0xe0434352, ABORTED = 0x40000015;

static void *handler;

static void record_crash(DWORD status, const struct lp_registers *registers, const ULONG_PTR *address) {
    uint8_t activity;
    if (!lp_visit_begin_anywhere(&activity))
        return;
    lp_record_crash(lp_self.thread, &lp_self.thread->hook_stacks.walker, registers, status,
                    (struct lp_crash_record){.address = address ? *address : 0, address != NULL});
    lp_set_activity(activity);
}

/* Languages throw their own all the time, and abort if nothing catches one. */
static bool may_be_fatal(DWORD code) {
    return (code >> 30 == 3 && code != CXX_EXCEPTION && code != CLR_EXCEPTION) || code == EXCEPTION_BREAKPOINT;
}

static void record_exception(const EXCEPTION_RECORD *exception, const CONTEXT *context) {
    DWORD code = exception->ExceptionCode;
    bool has_address =
        (code == EXCEPTION_ACCESS_VIOLATION || code == EXCEPTION_IN_PAGE_ERROR) && exception->NumberParameters >= 2;
    const ULONG_PTR *address = has_address ? &exception->ExceptionInformation[1] : NULL;
    struct lp_registers registers;
    lp_registers_of_context(context, &registers);
    if (address && *address == registers.pc)
        lp_registers_undo_call(&registers); /* through a bad pointer: the caller is what matters */
    record_crash(code, &registers, address);
}

/* The handler that catches it may lie outside a hook that the thread is in. */
static LONG CALLBACK on_exception(EXCEPTION_POINTERS *pointers) {
    DWORD code = pointers->ExceptionRecord->ExceptionCode;
    if (may_be_fatal(code))
        record_exception(pointers->ExceptionRecord, pointers->ContextRecord);
    bool is_remark = code >> 30 == 1;
    if (!is_remark && lp_self.activity == LP_ACTIVITY_ALLOCATOR)
        lp_set_activity(LP_ACTIVITY_PROGRAM);
    lp_self.is_in_lock &= is_remark;
    return EXCEPTION_CONTINUE_SEARCH;
}

void lp_crashes_watch(void) {
    handler = AddVectoredExceptionHandler(TRUE, on_exception);
}

void lp_crashes_stop_watching(void) {
    if (handler)
        RemoveVectoredExceptionHandler(handler);
    handler = NULL;
}

static struct { void (*abort)(void); } msvcrt, ucrtbase;

static LP_OUT_OF_LINE void record_abort(void) {
    struct lp_registers registers = {0};
    lp_registers_here(&registers);
    record_crash(ABORTED, &registers, NULL);
}

static void msvcrt_abort(void) {
    record_abort();
    msvcrt.abort();
}

static void ucrtbase_abort(void) {
    record_abort();
    ucrtbase.abort();
}

LP_DETOUR_GROUP(lp_msvcrt_abort_detours, "msvcrt.dll", LP_FOR_LIFE, LP_DETOUR(msvcrt, abort), );
LP_DETOUR_GROUP(lp_ucrtbase_abort_detours, "ucrtbase.dll", LP_FOR_LIFE, LP_DETOUR(ucrtbase, abort), );
