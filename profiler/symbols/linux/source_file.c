#include "profiler/symbols/source_file.h"

#include <unistd.h>

#include "base/linux/files.h"
#include "base/os.h"

char *lp_resolve_source_path(const char *path) {
    return path[0] == '/' ? lp_os_real_path(path) : NULL;
}

bool lp_read_unchanged_file(const char *path, uint64_t recorded_at, size_t size_max, struct lp_buffer *ret) {
    struct stat status;
    int fd = lp_open_regular(path, O_NOFOLLOW, &status);
    if (fd < 0)
        return false;
    size_t size = (size_t)status.st_size;
    bool is_read = size > 0 && size <= size_max && lp_modified_at(&status) <= recorded_at &&
                   lp_os_read_all(fd, lp_buffer_reserve(ret, size), size) == size;
    ret->size += is_read ? size : 0;
    close(fd);
    return is_read;
}
