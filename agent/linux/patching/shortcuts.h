/* Where the shared library behind the exported hooks is patched, either those or its heap thunks could record a call.
 * The exported hooks take half the time, so they do, and jump past the thunks. But they know nothing of usable sizes
 * and arenas. Once the program uses one of those, the shortcuts end and the thunks take over.
 * Context: taking them is for start-up; ending them is signal-safe. */
#pragma once

#include "agent/guest.h"

/* Those of malloc() and its family. pre: their library has just been patched. */
void lp_shortcuts_begin(void);

/* Points `*function` at the moved instructions until the shortcuts end, if they are in use. */
void lp_shortcut_take(void **function);

/* False if they were not in use. */
bool lp_shortcuts_end(void);
