/* Small compiler conveniences for code outside the profiled program. */
#pragma once

#define LP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LP_PRINTF(format_at, arguments_at) __attribute__((format(LP_PRINTF_STYLE, format_at, arguments_at)))
#define LP_ALWAYS_INLINE inline __attribute__((always_inline))
#define LP_OUT_OF_LINE __attribute__((noinline))
#define LP_MUST_USE __attribute__((warn_unused_result))

/* Both evaluate an argument twice. */
#define LP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LP_MAX(a, b) ((a) > (b) ? (a) : (b))

/* -1, 0 or 1, for qsort. */
#define LP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
