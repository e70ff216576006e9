/* The rules that this process has learnt. Context: signal-safe and lock-free; shared by all threads. */
#pragma once

#include "agent/ring.h"
#include "agent/unwind/rule.h"

/* If `pc` is in a module that the collector has not heard of, announces it through `ring` first. */
lp_rule lp_rule_for(uintptr_t pc, struct lp_ring *ring);

void lp_rules_forget(void);
