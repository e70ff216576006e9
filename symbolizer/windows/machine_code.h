/* Context: as for symbolizer/machine_code.h. */
#pragma once

#include "platform/windows/pe.h"
#include "symbolizer/machine_code.h"

/* Borrowed from the code. */
const struct lp_pe *lp_machine_code_image(const struct lp_machine_code *code);
