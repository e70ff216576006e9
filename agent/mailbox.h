/* Questions to the collector. Context: the thread is on a visit. */
#pragma once

#include "agent/thread.h"

static inline struct lp_mailbox *lp_own_mailbox(void) {
    return &((struct lp_slot *)((uintptr_t)lp_self.thread->events.state - offsetof(struct lp_slot, events)))->mailbox;
}

/* Begins a request of the calling thread's. NULL if the recording is over. */
static inline void *lp_request_begin(enum lp_record_kind kind, size_t size) {
    return lp_ring_begin(&lp_self.thread->events, kind, size, lp_own_mailbox()->answered + 1);
}

/* Sends it, and waits for the answer. NULL if the collector has gone. That stores `answered` last, and the load
 * of it is an acquire, so the rest is whole. */
static inline const struct lp_mailbox *lp_request_send(const struct lp_record *request) {
    struct lp_mailbox *mailbox = lp_own_mailbox();
    uint32_t serial = request->detail;
    lp_ring_end(&lp_self.thread->events, request);
    for (uint32_t answered; (answered = mailbox->answered) != serial; lp_os_wait(&mailbox->answered, answered)) {
        if (!lp_agent_is_recording())
            return NULL;
        lp_agent_ring_doorbell();
    }
    return mailbox;
}
