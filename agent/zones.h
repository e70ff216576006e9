/* Records the calls of hooked functions. The collector pairs them up by their stack pointers.
 * Context: signal-safe; takes no lock and leaves errno alone. */
#pragma once

#include "agent/thread.h"
#include "hooked_call.h"

/* Each processor has its own. The first comes before any code is patched, since it may call libc. */
void lp_vectors_prepare(void);
void lp_vectors_save(struct lp_vector_state *state);
void lp_vectors_restore(const struct lp_vector_state *state);

/* For the rare paths of a hook that may reach libc. */
void lp_with_vectors_saved(void (*work)(void *), void *context);

/* For stubs.S. Both leave the vector registers as they are. The first says whether the call is to go through a stub. */
bool lp_zone_enter(struct lp_hooked_call *call);
void lp_zone_leave(struct lp_hooked_call *call);

/* For stubs.S. If the return address in `slot` is a stub's, its zones end here and the true one takes its place. */
void lp_zone_unmask(uintptr_t *slot);

/* Where a thread is, or is about to be. */
struct lp_place {
    uintptr_t pc, sp, fp;
    struct lp_range stack; /* empty if it is unknown */
    uintptr_t link;        /* that register, if there is one and it is known */
};

/* The thread goes on at another place, and perhaps on another stack. With `abandons`, the frames below it are gone. */
void lp_zones_jump(const struct lp_place *place, bool abandons);

/* For zones.c, from fibers.c: makes `place` one that the thread's `zones.stack` holds, and tells the collector if that
 * is another stack. pre: the thread is on a visit. */
void lp_fiber_enter(struct lp_thread *thread, const struct lp_place *place);

/* A coroutine that ends goes back to the thread's own stack by no hooked call. This tells the collector if `sp` shows
 * that. pre: the thread is on a visit. */
void lp_fiber_notice_return(struct lp_thread *thread, uintptr_t sp);
