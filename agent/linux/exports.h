/* Takes hooks out of the program's sight, as if the agent had never exported them: an import that is bound to one is
 * bound to what it would have reached, which may be nothing, and later look-ups pass it by.
 * Context: once, at the start-up of a preloaded agent, after lp_next_resolve(). */
#pragma once

/* Those with no function behind them. Programs test for a function by a weak import or by dlsym(), and then call it. */
void lp_exports_withdraw_missing(void);

/* All that the program can run without. */
void lp_exports_withdraw_all(void);
