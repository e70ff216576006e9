/* The connection to the collector: the handshake, and slots in the arena.
 * Context: signal-safe. No descriptor stays open. */
#pragma once

#include "agent/agent.h"
#include "wire/linux/handshake.h"

/* Maps the arena's header, and fills in lp_agent's arena and settings and any blanks in the address. Returns this
 * process's pid as the collector sees it, or 0 on failure. */
uint32_t lp_link_open(struct lp_address *address);

/* The same pid, for a forked child in a pid namespace; or 0. */
uint32_t lp_link_ask_pid(void);

/* Claims, maps and announces a slot for lp_agent's image; or NULL. It needs no descriptor, so it works after chroot
 * and under tight limits. A fork does not inherit the mapping. */
struct lp_slot *lp_link_claim_slot(void);

/* How much of a slot is mapped. */
size_t lp_link_slot_size(void);

/* Unmaps the rest. pre: lp_agent.is_short_of_memory, and the slot's thread knows that. */
void lp_link_shrink_slot(struct lp_slot *slot);

/* For a forked child. */
void lp_link_forget_slots(void);

/* Unmaps the slots that were mapped beside claimed ones. pre: the recording is over, and the other threads are held. */
void lp_link_unmap_spare_slots(void);

/* Puts private memory in the place of the arena's header or of a slot, for a thread that may yet write there. */
void lp_link_let_go(void *memory, size_t size);
