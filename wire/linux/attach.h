/* How the injector steers an agent in a running process. It holds all the threads, and has one at a time call the
 * agent's ELF entry point with a request. Context: the agent reads and writes the request in the injector's scratch
 * memory. */
#pragma once

#include <stdint.h>

#include "wire/linux/handshake.h"

/* To attach takes the first three in one hold, and to detach takes the last three. */
enum lp_attach_step {
    LP_STEP_PREPARE, /* one thread joins the recording, and fetches the patches */
    LP_STEP_JOIN,    /* each thread */
    LP_STEP_HOOK,    /* one thread */
    LP_STEP_UNHOOK,  /* one thread; it refuses while the recording goes on */
    LP_STEP_LEAVE,   /* each thread; it may be repeated */
    LP_STEP_FINISH,  /* one thread */
};

enum lp_attach_answer {
    LP_ANSWER_DONE,
    LP_ANSWER_BUSY,      /* the threads must run on for a moment */
    LP_ANSWER_RECORDING, /* a collector is listening already */
    LP_ANSWER_NO_COLLECTOR,
    LP_ANSWER_NO_MEMORY,
    LP_ANSWER_OTHER_VERSION,
    LP_ANSWER_SHARED_THREAD, /* an earlier recording saw it give its thread-local storage to a child */
};

enum {
    LP_ATTACH_CONTEXTS_MAX = 8,
    LP_ATTACH_FILTERS_MAX = 32
};

struct lp_attach_request {
    uint32_t version; /* these two stay first in every version */
    uint32_t answer;
    uint32_t step;

    /* The ucontext_t to which the thread returns from this call, and then those of the signal handlers that it is in.
     * The agent may change their masks, alternate stacks and program counters. */
    uint32_t context_count;
    uint64_t contexts[LP_ATTACH_CONTEXTS_MAX];
    uint64_t stack_start; /* of the mapping that holds the thread's descriptor */

    uint32_t insists; /* LP_STEP_LEAVE is to go ahead in a thread that is busy */

    /* For LP_STEP_PREPARE. */
    struct lp_address address;
    uint64_t agent_path; /* a string: where new programs find the agent */
    uint32_t filter_count;
    struct lp_attach_filter {
        uint64_t instructions, count;
    } filters[LP_ATTACH_FILTERS_MAX]; /* the seccomp filters that are in force */
};
