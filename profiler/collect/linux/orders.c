#include "profiler/collect/linux/orders.h"

#include <unistd.h>

#include "profiler/collect/linux/station_parts.h"

void lp_orders_init(struct lp_orders *orders) {
    *orders = (struct lp_orders){0};
    pthread_mutex_init(&orders->lock, NULL);
}

void lp_orders_deinit(struct lp_orders *orders) {
    lp_orders_refuse(orders);
    pthread_mutex_destroy(&orders->lock);
}

void lp_orders_add(struct lp_orders *orders, const struct lp_control_order *order) {
    pthread_mutex_lock(&orders->lock);
    if (orders->are_refused)
        close(order->caller);
    else
        LP_VECTOR_PUSH(&orders->waiting, *order);
    pthread_mutex_unlock(&orders->lock);
}

void lp_orders_refuse(struct lp_orders *orders) {
    pthread_mutex_lock(&orders->lock);
    orders->are_refused = true;
    LP_VECTOR_EACH (order, &orders->waiting)
        close(order->caller);
    LP_VECTOR_DEINIT(&orders->waiting);
    pthread_mutex_unlock(&orders->lock);
}

bool lp_station_next_order(struct lp_station *station, struct lp_control_order *ret) {
    struct lp_orders *orders = &station->orders;
    pthread_mutex_lock(&orders->lock);
    bool any = orders->waiting.count > 0;
    if (any) {
        *ret = orders->waiting.items[0];
        memmove(orders->waiting.items, orders->waiting.items + 1, --orders->waiting.count * sizeof *ret);
    }
    pthread_mutex_unlock(&orders->lock);
    return any;
}

bool lp_station_is_run_by(const struct lp_station *station, uint32_t pid) {
    return pid == station->starter_pid || pid == (uint32_t)getpid();
}

void lp_station_answer(const struct lp_station *station, const struct lp_control_order *order,
                       enum lp_relation relation, uint32_t pause_reasons) {
    struct lp_standing standing = {relation, (uint32_t)getpid(), station->starter_pid, pause_reasons};
    if (relation != LP_UNRELATED)
        send(order->caller, &standing, sizeof standing, MSG_NOSIGNAL);
    close(order->caller);
}
