/* Heap allocation that cannot fail: when memory runs out, limpet says so and exits. The profiled program is another
 * process and carries on.
 * Ownership: the caller releases every result with free(). Context: any thread; not signal-safe. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/macros.h"

#define LP_NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* A zeroed array. */
LP_NEVER_NULL void *lp_allocate(size_t count, size_t item_size);
#define LP_NEW(type) ((type *)lp_allocate(1, sizeof(type)))

/* Like reallocarray: added items are not initialised. */
LP_NEVER_NULL void *lp_reallocate(void *items, size_t count, size_t item_size);

LP_NEVER_NULL char *lp_strdup(const char *text);

/* Copies `size` bytes, which may include NULs, and adds a NUL. */
LP_NEVER_NULL char *lp_memdup(const void *bytes, size_t size);

LP_NEVER_NULL LP_PRINTF(1, 2) char *lp_format(const char *format, ...);
LP_NEVER_NULL LP_PRINTF(1, 0) char *lp_vformat(const char *format, va_list arguments);

__attribute__((noreturn)) void lp_out_of_memory(void);

/* Has that end the process in another way; NULL restores the usual one. The handler must not allocate. */
void lp_on_out_of_memory(void (*handler)(void));

/* Passes on what another library allocated, or exits if that failed. */
LP_NEVER_NULL void *lp_allocated(void *block);
