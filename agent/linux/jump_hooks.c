/* A signal handler that interrupted a hook may leave by longjmp, as handlers for timeouts do. The thread would then
 * seem to be inside that hook for ever. */
#include "agent/linux/next.h"
#include "agent/thread.h"

#define DEFINE_JUMP_HOOK(name)                                                                                         \
    LP_EXPORT void name(jmp_buf place, int value) {                                                                    \
        lp_thread_leave_hook();                                                                                        \
        LP_NEXT(name)(place, value);                                                                                   \
        __builtin_unreachable();                                                                                       \
    }
DEFINE_JUMP_HOOK(longjmp)
DEFINE_JUMP_HOOK(_longjmp)
DEFINE_JUMP_HOOK(siglongjmp)
DEFINE_JUMP_HOOK(__longjmp_chk)
