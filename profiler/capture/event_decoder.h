/* Turns event blocks back into events. A block stores only the address of a free, so the decoder follows the live
 * blocks of each process. Ownership: borrows the catalog and the outlet. Context: one thread at a time. */
#pragma once

#include "base/cursor.h"
#include "profiler/event/catalog.h"
#include "profiler/event/event.h"

struct lp_event_decoder;

struct lp_event_decoder *lp_event_decoder_create(const struct lp_catalog *catalog, struct lp_outlet *outlet);

/* Ends the processes that the blocks did not. */
void lp_event_decoder_destroy(struct lp_event_decoder *decoder);

/* False if the content makes no sense. The events before that point have been delivered. */
bool lp_decode_events(struct lp_event_decoder *decoder, struct lp_cursor content);

/* The time of the latest event so far. */
uint64_t lp_event_decoder_latest_time(const struct lp_event_decoder *decoder);
