/* Has held threads make calls, and puts them back as they were. A thread that is left in a call, because that takes too
 * long or limpet is killed, ends it and restores itself.
 * Ownership: borrows the target and the hold. Context: the tracing thread. */
#pragma once

#include "base/error.h"
#include "injector/linux/hold.h"
#include "injector/linux/injected/injected.h"
#include "injector/linux/target.h"

struct lp_remote {
    struct lp_target *target;
    struct lp_hold *hold;
    struct lp_held_thread *thread; /* that makes the system calls */
    uint64_t handler_return_code;
    uint64_t call_code;    /* lp_injected_call() */
    uint64_t scratch;      /* data, then a stack */
    uint64_t errno_offset; /* from the thread pointer; 0 until it is known */
    uint32_t inner_pid;
    int notice;           /* the signal by which a thread tells that its call has ended */
    bool has_released;    /* the other threads, since a call was waiting for one of them */
    bool has_lost_thread; /* to a call that has not ended */
};

enum {
    LP_REMOTE_DATA_SIZE = 512 * 1024
};

/* Gives the process the injected code unless it has that, and then refreshes the target. */
struct lp_error *lp_remote_inject(struct lp_remote *remote, struct lp_target *target, struct lp_hold *hold,
                                  struct lp_held_thread *thread);

/* Does that, and maps the scratch memory. It needs lp_remote_end() even if it fails. */
struct lp_error *lp_remote_begin(struct lp_remote *remote, struct lp_target *target, struct lp_hold *hold,
                                 struct lp_held_thread *thread);
void lp_remote_end(struct lp_remote *remote);

struct lp_frame_slots lp_slots_of_frame(const struct lp_return_frame *frame);

/* Where the caller may put arguments. */
uint64_t lp_remote_data(const struct lp_remote *remote);

/* Returns the result, or minus an errno value. */
long lp_remote_system_call(struct lp_remote *remote, struct lp_system_call call);

struct lp_remote_function {
    uint64_t address, arguments[2];
    uint64_t context_slot; /* gets the address of the ucontext_t to which the thread returns; or 0 */
    bool may_need_others;  /* as for a lock of the allocator's */
};

struct lp_error *lp_remote_call(struct lp_remote *remote, struct lp_held_thread *thread,
                                struct lp_remote_function function, uint64_t *ret);
