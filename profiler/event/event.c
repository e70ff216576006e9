#include "profiler/event/event.h"

#include <assert.h>

void lp_outlet_add_sink(struct lp_outlet *outlet, struct lp_sink *sink) {
    assert(outlet->sink_count < LP_SINKS_MAX);
    outlet->sinks[outlet->sink_count++] = sink;
}

void lp_outlet_flush(struct lp_outlet *outlet) {
    for (size_t i = 0; i < outlet->sink_count && outlet->count > 0; i++)
        outlet->sinks[i]->take(outlet->sinks[i], outlet->process, outlet->events, outlet->count);
    outlet->count = 0;
}

void lp_outlet_switch(struct lp_outlet *outlet, uint32_t process) {
    if (process != outlet->process)
        lp_outlet_flush(outlet);
    outlet->process = process;
}

void lp_outlet_end_process(struct lp_outlet *outlet, uint32_t process) {
    lp_outlet_flush(outlet);
    for (size_t i = 0; i < outlet->sink_count; i++)
        outlet->sinks[i]->end_process(outlet->sinks[i], process);
}
