/* Made-up captures that a reader accepts, and that no sane program would give. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct odd_run {
    uint64_t seed;
    size_t events;
    uint32_t zones, threads, fibers; /* each of these is used once before the random events */
    uint64_t start;                  /* of the events */
};

/* Writes one program, and another that it turns into. `fd` stays the caller's. */
void write_odd_run(struct odd_run run, int fd);
