/* What programs for this processor look like. */
#pragma once

#include <elf.h>

enum {
    LP_ELF_MACHINE = EM_X86_64
};

#define LP_USUAL_LOADER "/lib64/ld-linux-x86-64.so.2"
