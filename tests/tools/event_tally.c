// Prints "KIND COUNT CHECKSUM" for each kind of event, from the capture on stdin. The checksum covers every field.
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "profiler/capture/reader.h"

static struct { uint64_t count, checksum; } tallies[LP_EVENT_KIND_COUNT];

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    (void)sink;
    for (const struct lp_event *event = events; event < events + count; event++) {
        uint64_t content = lp_event_has_bytes(event->kind)
                               ? XXH3_64bits((const void *)(uintptr_t)event->address, event->amount)
                               : event->address;
        uint64_t fields[] = {process, event->time, content, event->amount, event->stack, event->thread, event->subject};
        tallies[event->kind].count++;
        tallies[event->kind].checksum += XXH3_64bits(fields, sizeof fields);
    }
}

static void end_process(struct lp_sink *sink, uint32_t process) {
    (void)sink, (void)process;
}

int main(void) {
    struct lp_catalog catalog;
    struct lp_sink sink = {take, end_process};
    struct lp_outlet outlet = {0};
    lp_catalog_init(&catalog);
    lp_outlet_add_sink(&outlet, &sink);
    struct lp_error *error = lp_capture_read(0, "stdin", &catalog, &outlet);
    for (int kind = 0; kind < LP_EVENT_KIND_COUNT; kind++)
        printf("%d %" PRIu64 " %016" PRIx64 "\n", kind, tallies[kind].count, tallies[kind].checksum);
    int status = error != NULL;
    lp_error_destroy(error);
    lp_catalog_deinit(&catalog);
    return status;
}
