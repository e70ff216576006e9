/* What CPU_FEATURE_PRESENT() calls came with glibc 2.33. pre: lp_libc_is_supported(). */
#include "agent/linux/libc_imports.h"

#include <sys/platform/x86.h>

const struct cpuid_feature *__x86_get_cpuid_feature_leaf(unsigned leaf) {
    static _Atomic(void *) cache;
    __typeof__(__x86_get_cpuid_feature_leaf) *function = lp_libc_function(&cache, "__x86_get_cpuid_feature_leaf");
    return function(leaf);
}
