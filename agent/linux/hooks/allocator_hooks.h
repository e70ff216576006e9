/* The hooks of allocators' own functions, such as mallocx(). Each is entered from a heap thunk (wire/heap_role.h) by
 * way of stubs.S, which keeps every register. Context: signal-safe; takes no lock and leaves errno alone. */
#pragma once

#include <unwind.h>

#include "agent/thread.h"

void lp_allocator_entry(void);

/* For stubs.S. The first says whether it is to call the function and then the second, or only to go on to it. */
bool lp_allocator_enter(struct lp_hooked_call *call);
void lp_allocator_leave(struct lp_hooked_call *call, uintptr_t result);
_Unwind_Reason_Code lp_allocator_unwind(int version, _Unwind_Action actions);

/* For the exported hooks, when a patched function has called them. The loader and libc get a thread's storage that way,
 * which then holds the program's pointers, and so must be recorded as the program's. */
bool lp_is_call_for_program(const void *caller, bool may_be_libc);

/* Records a free from within a patched function, as by a handler of operator new. */
void lp_record_inner_free(const void *block);
