/* The source that replays a capture, at its sinks' pace, while that may still be growing. The catalog is read ahead of
 * the events, and these wait until their frames have names. Only generated code may be without.
 * Ownership: borrows the descriptor, the name, the options, the fresh catalog and the outlet. Context: one thread;
 * several followers can share a descriptor. */
#pragma once

#include "base/error.h"
#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

struct lp_follower;

/* Reads the catalog as far as it goes. Needs lp_follower_destroy() even if it fails. */
struct lp_error *lp_follower_create(int fd, const char *name, const struct lp_symbol_options *options,
                                    struct lp_catalog *catalog, struct lp_outlet *outlet, struct lp_follower **ret);

/* Ends the processes that the capture has left open. */
void lp_follower_destroy(struct lp_follower *follower);

/* Reads what is new in the catalog. False once that is all that there will be. */
bool lp_follower_look_ahead(struct lp_follower *follower);

/* Takes a capture that is still growing to end where it is now. */
void lp_follower_stop_waiting(struct lp_follower *follower);

/* Of the events that it has given. */
uint64_t lp_follower_latest_time(const struct lp_follower *follower);

enum lp_follower_step {
    LP_FOLLOWER_READ,
    LP_FOLLOWER_WAITS,
    LP_FOLLOWER_ENDED /* a warning in the catalog says if that is early */
};

/* Gives the outlet the next block of events. */
enum lp_follower_step lp_follower_step(struct lp_follower *follower);
