#include "agent/linux/libc_imports.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "agent/linux/dynamic.h"

/* No header declares these. pthread_atfork() is linked in, and calls the second. */
int __cxa_at_quick_exit(void (*handler)(void *, int), void *module);
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void *module);

const char *lp_single_threaded = &(const char){false};

void *lp_libc_function(_Atomic(void *) *cache, const char *name) {
    void *function = LP_LOAD_RELAXED(cache);
    if (LP_LIKELY(function))
        return function;
    function = lp_object_function(lp_libc_object(lp_first_object()), name);
    LP_STORE_RELAXED(cache, function);
    return function;
}

/* The version tells too little: distributions add functions to old ones. _Fork() came when libpthread joined libc. */
bool lp_libc_is_supported(void) {
    static _Atomic(void *) find_object, bare_fork;
    return lp_libc_function(&find_object, "_dl_find_object") && lp_libc_function(&bare_fork, "_Fork");
}

#define FORWARD(type, name, parameters, arguments, result_if_missing)                                                  \
    type name parameters {                                                                                             \
        static _Atomic(void *) cache;                                                                                  \
        __typeof__(name) *function = lp_libc_function(&cache, #name);                                                  \
        return function ? function arguments : (result_if_missing);                                                    \
    }

// clang-format off
FORWARD(int, _dl_find_object, (void *address, struct dl_find_object *ret), (address, ret), -1)
FORWARD(unsigned long, getauxval, (unsigned long type), (type), 0)
FORWARD(int, on_exit, (void (*handler)(int, void *), void *argument), (handler, argument), -1)
FORWARD(int, __cxa_at_quick_exit, (void (*handler)(void *, int), void *module), (handler, module), -1)
FORWARD(int, __register_atfork, (void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void *module),
        (before, in_parent, in_child, module), -1)
// clang-format on
