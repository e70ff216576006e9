/* Prints where the threads of a running process stand. Context: as for injector/thread_stacks.h. */
#pragma once

#include <stdio.h>

#include "symbolizer/symbolizer.h"

struct lp_error *lp_print_thread_stacks(uint32_t pid, const struct lp_symbol_options *symbols, FILE *out);

/* For where there are several. */
void lp_print_process_heading(uint32_t pid, const char *name, bool is_first, FILE *out);
