/* Context: as for symbolizer/machine_code.h. */
#pragma once

#include "symbolizer/machine_code.h"
#include "wire/windows/pe.h"

/* Borrowed from the code. */
const struct lp_pe *lp_machine_code_image(const struct lp_machine_code *code);
