/* Makes an ELF file of a module in another process's memory, for when its own file is gone. The copy has the code, the
 * build id, the unwind tables and the dynamic symbols. Context: any thread. */
#pragma once

#include <stdint.h>

/* The name of the copy's section of code, by which it is known for one. */
#define LP_COPIED_CODE_SECTION ".text.from_memory"

/* `memory` is the process's /proc/PID/mem, and the module's ELF header is at `start`. Returns a descriptor, which the
 * caller closes; or -1. */
int lp_elf_copy_loaded(int memory, uint64_t start);
