/* The rules that this process has learnt. Context: signal-safe and lock-free; shared by all threads. */
#pragma once

#include "agent/ring.h"
#include "agent/unwind/rule.h"

/* If `pc` is in a module that the collector has not heard of, announces it through `ring` first. */
lp_rule lp_rule_for(uintptr_t pc, bool is_exact, struct lp_ring *ring);

/* 0 if it has not been learnt. It calls nothing outside the agent. */
lp_rule lp_rule_if_known(uintptr_t pc);

/* Drops the rules, and with a new epoch all else that was learnt about addresses. */
void lp_forget_code(void);
