/* A loader refuses to start a program if a preloaded library imports a symbol or a version that its libc lacks. So the
 * agent imports only what every glibc and musl have. The rest is weak, or is looked up: libc_imports.c defines those
 * functions under their usual names, and does not export them. Context: signal-safe. */
#pragma once

#include <link.h>
#include <sys/single_threaded.h>

#include "agent/guest.h"

/* Only glibc has these. */
extern void *__libc_stack_end;
#pragma weak __libc_stack_end
#pragma weak _r_debug

/* lp_next_resolve() points it to the variable, which came with glibc 2.32. */
extern LP_INTERNAL const char *lp_single_threaded;
#define __libc_single_threaded (*lp_single_threaded)

/* Whether the C library has all that recording takes. */
bool lp_libc_is_supported(void);

/* One of the C library's own functions, or NULL. It is kept in `cache`, which starts as NULL. */
void *lp_libc_function(_Atomic(void *) *cache, const char *name);
