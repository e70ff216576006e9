#include "profiler/capture/size_limit.h"

#include "base/disk.h"
#include "base/memory.h"
#include "base/units.h"
#include "profiler/capture/file.h"

/* A file takes whole blocks of the disk. */
enum {
    ROUNDING = 16 << 10
};

void lp_size_limit_update(struct lp_size_limit *limit, int fd, uint64_t size) {
    limit->bytes = limit->max_size ? limit->max_size : UINT64_MAX;
    limit->cause = LP_LIMIT_MAX_SIZE;
    struct lp_disk_space space;
    if (!lp_capture_file_is_regular(fd) || !lp_disk_space_of(fd, &space))
        return;
    limit->free = space.free;
    if (size == 0 || !limit->free_at_start)
        limit->free_at_start = space.free;

    uint64_t at_reserve = size + lp_disk_usable(space);
    if (at_reserve < limit->bytes) {
        limit->bytes = at_reserve;
        limit->cause = LP_LIMIT_RESERVE;
    }
    /* What others have taken since the start counts too, or two limpets would fill the disk between them. */
    uint64_t half = LP_MIN(limit->free_at_start, size + space.free) / 2;
    half -= LP_MIN(half, ROUNDING);
    if (!limit->max_size && at_reserve > size && half < limit->bytes) {
        limit->bytes = half;
        limit->cause = LP_LIMIT_HALF_OF_FREE;
    }
}

char *lp_size_limit_explain(const struct lp_size_limit *limit, uint64_t size, const char **ret_code) {
    *ret_code = limit->cause == LP_LIMIT_MAX_SIZE ? "max-size" : "disk-space";
    switch (limit->cause) {
    case LP_LIMIT_HALF_OF_FREE:
        return lp_format("the capture ends early, at %s, before it takes half of the free disk space; "
                         "--max-size allows more, and --heap 512k needs less",
                         lp_show_bytes(size).text);
    case LP_LIMIT_RESERVE:
        return lp_format("the capture ends early, at %s, as only %s of disk space is left; choose another disk with -o",
                         lp_show_bytes(size).text, lp_show_bytes(limit->free).text);
    default:
        return lp_format("the capture reached --max-size (%s) and ends there", lp_show_bytes(limit->max_size).text);
    }
}
