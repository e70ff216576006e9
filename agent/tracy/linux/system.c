/* A drop-in is linked to the agent, so that it need not call the loader or the program's allocator to get at it. */
#include <sys/prctl.h>

#include "agent/tracy/client.h"

const struct lp_instrumentation *lp_tracy_find_agent(void) {
    return limpet_instrumentation_1();
}

void lp_tracy_name_thread(const char *name) {
    prctl(PR_SET_NAME, name);
}
