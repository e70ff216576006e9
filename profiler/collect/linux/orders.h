/* The orders that have come to the door, and wait for the collector's thread.
 * Ownership: owns the callers' sockets until their orders are taken.
 * Context: any thread. */
#pragma once

#include <pthread.h>

#include "base/vector.h"
#include "profiler/collect/station.h"

struct lp_orders {
    pthread_mutex_t lock; /* guards the rest */
    LP_VECTOR(struct lp_control_order) waiting;
    bool are_refused;
};

void lp_orders_init(struct lp_orders *orders);
void lp_orders_deinit(struct lp_orders *orders);

/* Takes the caller's descriptor. */
void lp_orders_add(struct lp_orders *orders, const struct lp_control_order *order);

/* Hangs up on those that wait, and on all that come later. */
void lp_orders_refuse(struct lp_orders *orders);
