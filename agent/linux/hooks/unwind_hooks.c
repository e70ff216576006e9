/* What the program's own unwinder makes of the stubs (agent/linux/seam/stubs.h). */
#include <alloca.h>
#include <unwind.h>

#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/module.h"
#include "agent/linux/next.h"
#include "agent/modules.h"
#include "saved_place.h"
#include "stubs.h"

typedef _Unwind_Reason_Code personality(int, _Unwind_Action, _Unwind_Exception_Class, struct _Unwind_Exception *,
                                        struct _Unwind_Context *);
static personality end_zones;

/* stubs.S names this variable in its unwind information. */
LP_INTERNAL _Atomic(personality *) lp_stub_personality = end_zones;

static void end_zones_by_libgcc(struct _Unwind_Context *context, uintptr_t caller) {
    struct lp_module unwinder;
    if (!lp_module_at(caller, &unwinder) || !strstr(unwinder.object->l_name, "libgcc_s"))
        return;
    __typeof__(_Unwind_GetCFA) *stack_pointer = lp_object_function(unwinder.object, "_Unwind_GetCFA");
    __typeof__(_Unwind_GetIP) *return_address = lp_object_function(unwinder.object, "_Unwind_GetIP");
    __typeof__(_Unwind_GetGR) *value_of = lp_object_function(unwinder.object, "_Unwind_GetGR");
    struct lp_place place = {lp_true_return_address(return_address(context)) - 1, stack_pointer(context),
                             value_of(context, LP_DWARF_FP)};
    lp_zones_jump(&place, true);
}

/* An exception or a cancellation passes a stub. With any unwinder but libgcc_s, the collector ends the zones by the
 * stack pointer of the next one. */
static _Unwind_Reason_Code end_zones(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                     struct _Unwind_Exception *exception, struct _Unwind_Context *context) {
    (void)version, (void)class, (void)exception;
    const uintptr_t *words = (const uintptr_t *)context;
    if (lp_is_in_stub(words[LP_PC_WORD_OF_LIBGCC])) {
        lp_stub_set_apart(words[LP_PC_WORD_OF_LIBGCC]);
        if (actions & _UA_CLEANUP_PHASE)
            end_zones_by_libgcc(context, (uintptr_t)__builtin_return_address(0));
    } else if (!lp_is_in_stub(words[LP_PC_WORD_OF_LIBUNWIND])) {
        /* LLVM's would take a stub that has a personality for the frame that catches. */
        for (size_t i = 0; i < LP_STUB_COUNT; i++)
            lp_stub_set_apart((uintptr_t)lp_stubs + i * LP_STUB_SIZE);
        lp_stub_personality = NULL;
    }
    return _URC_CONTINUE_UNWIND;
}

static LP_OUT_OF_LINE int backtrace_without_agent(void **frames, int size) {
    /* Each frame can have a stub, and the agent has a few of its own. */
    enum {
        OWN_FRAMES_MAX = 8,
        STACK_ROOM_MAX = 4096
    };
    size_t room = (2 * lp_least((size_t)size, 1 << 20) + OWN_FRAMES_MAX) * sizeof *frames;
    void **all = room <= STACK_ROOM_MAX ? alloca(room) : lp_os_map(room);
    if (!all)
        return lp_next.backtrace(frames, size);
    int count = lp_next.backtrace(all, (int)(room / sizeof *all)), kept = 0;
    for (int i = 0; i < count && kept < size; i++)
        if (!lp_is_agent_code((uintptr_t)all[i]) && !lp_is_moved_code((uintptr_t)all[i]))
            frames[kept++] = all[i];
    if (room > STACK_ROOM_MAX)
        LP_CALL(munmap, all, room);
    return kept;
}

LP_EXPORT int backtrace(void **frames, int size) {
    return lp_agent.has_hooks && size > 0 ? backtrace_without_agent(frames, size) : LP_NEXT(backtrace)(frames, size);
}
