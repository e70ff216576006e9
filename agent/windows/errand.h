/* The export that the injector's code calls with a ticket. There is no DllMain, so this runs outside the loader.
 * Context: any thread; errands take turns. */
#pragma once

#include "wire/windows/handshake.h"

/* Returns an enum lp_outcome. */
DWORD WINAPI lp_errand(const struct lp_ticket *ticket);
