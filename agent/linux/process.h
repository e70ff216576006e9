/* The life of the process: the start of the agent, fork, and the end. Context: signal-safe. */
#pragma once

#include "agent/guest.h"
#include "wire/records.h"

/* Whether this is a vfork child, which runs in its parent's memory and must leave the agent's state alone. */
bool lp_memory_is_borrowed(void);

/* Whether a program that this process starts, or turns into, is to be recorded. */
bool lp_follows_into(bool new_process);

/* Tells the collector what the process has used. The kernel's figures go with the process, or with exec. */
void lp_record_usage(enum lp_usage_kind kind);
