/* AddressSanitizer's shared runtime refuses to run behind another preloaded library, unless it is told not to mind. */
#include "agent/guest.h"

const char *__asan_default_options(void);

LP_EXPORT const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
