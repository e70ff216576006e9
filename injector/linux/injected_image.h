/* The ELF file of the injected code (injector/linux/injected/injected.h), and its copy in a process. The copy stays,
 * since a thread may sleep in it for as long as its call takes. Context: the tracing thread. */
#pragma once

#include "injector/linux/target.h"

extern const uint8_t lp_injected_file[];
extern const size_t lp_injected_file_size;

/* What it takes of a process's address space. */
size_t lp_injected_size(void);

/* Into an empty mapping of that size. pre: the thread is held. */
bool lp_injected_copy(const struct lp_target *target, uint32_t tid, uint64_t address);

/* Whether a copy of this very version starts there. */
bool lp_injected_is_at(const struct lp_target *target, uint64_t address);
