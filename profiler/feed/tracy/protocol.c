#include "profiler/feed/tracy/protocol.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"

#define CELLS(name, ...) {__VA_ARGS__},
static const uint8_t TABLE[LP_TRACY_ROW_COUNT][LP_TRACY_VERSION_COUNT] = {LP_TRACY_TABLE(CELLS)};
static const char *const RELEASES[LP_TRACY_VERSION_COUNT] = {LP_TRACY_RELEASES};

struct lp_tracy_protocol lp_tracy_protocol(unsigned index) {
    struct lp_tracy_protocol protocol = {RELEASES[index]};
    for (size_t row = 0; row < LP_TRACY_ROW_COUNT; row++)
        protocol.of[row] = TABLE[row][index];
    return protocol;
}

char *lp_tracy_list_versions(void) {
    struct lp_buffer list = {0};
    for (size_t i = 0; i < LP_TRACY_VERSION_COUNT; i++) {
        const char *divider = i == 0 ? "" : i + 1 < LP_TRACY_VERSION_COUNT ? ", " : " and ";
        char *item = lp_format("%s%u (%s)", divider, TABLE[LP_TRACY_NUMBER][i], RELEASES[i]);
        lp_buffer_put_text(&list, item);
        free(item);
    }
    return lp_buffer_take_text(&list);
}
