/* The life of the process: the start of the agent, fork, and the end. Context: signal-safe. */
#pragma once

#include "agent/ring.h"
#include "wire/linux/handshake.h"

/* The steps by which a recording starts, in order. The last two are made on a visit. pre: no other thread runs. */
bool lp_process_join(struct lp_address address);
bool lp_process_begin(void);
void lp_process_describe(struct lp_ring *ring);
void lp_process_hook(struct lp_ring *ring);

/* Whether this is a vfork child, which runs in its parent's memory and must leave the agent's state alone. */
bool lp_memory_is_borrowed(void);

/* Whether a program that this process starts, or turns into, is to be recorded. */
bool lp_follows_into(bool new_process);

/* Tells the collector what the process has used. The kernel's figures go with the process, or with exec. */
void lp_record_usage(enum lp_usage_kind kind);

/* Has a fork leave the memory zeroed. */
bool lp_wipe_on_fork(void *memory, size_t size);

/* Where the kernel cannot, a forked child does that by this, to all but one area. It does nothing in the parent. */
struct lp_area;
void lp_process_wipe_after_fork(const struct lp_area *spared);

/* From fork_hooks.c. qemu-user's vfork() is a plain fork, which no hook would see. So it is replaced by _Fork(). */
struct lp_module;
void lp_redirect_emulated_vfork(const struct lp_module *module);

/* The program is about to make the system call that ends it. */
void lp_record_raw_exit(int status);
