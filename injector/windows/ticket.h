/* Context: any thread. */
#pragma once

#include "base/error.h"
#include "base/windows/system.h"
#include "wire/windows/injection.h"

/* For the agent that belongs to this limpet, and the station with this address. */
struct lp_error *lp_ticket_init(struct lp_ticket *ticket, const char *collector_address);
