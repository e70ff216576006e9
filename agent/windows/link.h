/* The agent's tie to its collector. Context: the first three run on an errand; the rest on any thread, without a lock.
 */
#pragma once

#include "agent/agent.h"
#include "agent/windows/native.h"
#include "wire/windows/handshake.h"

/* Sets the agent's arena and settings. */
enum lp_outcome lp_link_open(const struct lp_ticket *ticket);

/* pre: no thread is using the shared memory. A closed arena stands in for it. */
void lp_link_close(void);

/* Whether the collector is still recording. It asks the system. */
bool lp_link_is_in_use(void);

/* The one that led to this collector. */
const struct lp_ticket *lp_link_ticket(void);

/* NULL if none is free. */
struct lp_slot *lp_link_claim_slot(void);

/* Sleeps until one of the two is signalled, and returns whether that is the first. The collector's death ends it too.
 */
bool lp_link_await(HANDLE wanted, HANDLE other);
