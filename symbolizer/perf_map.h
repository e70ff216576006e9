/* Names for JIT code, from the /tmp/perf-PID.map file that a runtime writes: lines of "START SIZE NAME", in hex.
 * Context: one thread at a time. */
#pragma once

#include <stdint.h>

struct lp_perf_map;

/* Reads the file as it is now. Lines that make no sense are skipped. `fd` stays the caller's. */
struct lp_perf_map *lp_perf_map_create(int fd);

/* Accepts NULL. */
void lp_perf_map_destroy(struct lp_perf_map *map);

/* The name on the last line that covers `address`, or NULL. Borrowed until the map is destroyed. */
const char *lp_perf_map_find(const struct lp_perf_map *map, uint64_t address);
