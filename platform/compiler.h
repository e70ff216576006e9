/* What both the agent and the program ask of the compiler. Context: signal-safe. */
#pragma once

#define LP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LP_ALWAYS_INLINE inline __attribute__((always_inline))
#define LP_OUT_OF_LINE __attribute__((noinline))
