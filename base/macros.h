/* Small compiler conveniences for code outside the profiled program. Context: any thread. */
#pragma once

#include "platform/compiler.h"

#define LP_PRINTF(format_at, arguments_at) __attribute__((format(LP_PRINTF_STYLE, format_at, arguments_at)))
#define LP_MUST_USE __attribute__((warn_unused_result))

/* Both evaluate an argument twice. */
#define LP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LP_MAX(a, b) ((a) > (b) ? (a) : (b))

/* -1, 0 or 1, for qsort. */
#define LP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
