/* What programs for this processor look like. */
#pragma once

#include <elf.h>

enum {
    LP_ELF_MACHINE = EM_AARCH64
};

#define LP_USUAL_LOADER "/lib/ld-linux-aarch64.so.1"
