/* The free space of a disk, which limpet shares with the program. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In bytes, for this user: under a quota, they are the quota's. */
struct lp_disk_space {
    uint64_t total, free;
};

/* Of the disk that holds an open file or folder. False if that does not tell. */
bool lp_disk_space_of(int fd, struct lp_disk_space *ret);

/* The errno value of a write that goes past a quota. */
extern const int lp_quota_error;

/* The free space less a reserve that limpet never takes: a tenth of the disk, but at most 64 MiB. */
static inline uint64_t lp_disk_usable(struct lp_disk_space space) {
    enum {
        RESERVE_MAX = 64 << 20
    };
    uint64_t reserve = space.total / 10 < RESERVE_MAX ? space.total / 10 : RESERVE_MAX;
    return space.free > reserve ? space.free - reserve : 0;
}
