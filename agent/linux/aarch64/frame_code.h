/* Up to version 14, LLVM's tables describe a prologue only at its end, and no epilogue. So there an interrupted
 * function's rule comes from its instructions. Context: signal-safe. */
#pragma once

#include "agent/unwind/rule.h"

/* Each gives 0 unless `pc` is in such a stretch. `function` is readable, and holds `pc`. */
lp_rule lp_rule_of_epilogue(struct lp_range function, uintptr_t pc);

/* pre: the tables say that there is no frame yet. */
lp_rule lp_rule_of_prologue(struct lp_range function, uintptr_t pc);
