#include "profiler/symbols/source_file.h"

#include "base/os.h"
#include "base/windows/system.h"

char *lp_resolve_source_path(const char *path) {
    int fd = lp_open_local_file(path);
    if (fd < 0)
        return NULL;
    close(fd);
    return lp_os_real_path(path);
}

bool lp_read_unchanged_file(const char *path, uint64_t recorded_at, size_t size_max, struct lp_buffer *ret) {
    int fd = lp_open_local_file(path);
    if (fd < 0)
        return false;
    BY_HANDLE_FILE_INFORMATION facts = {0};
    GetFileInformationByHandle(lp_handle_of(fd), &facts);
    size_t size = (size_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    bool is_read = size > 0 && size <= size_max && lp_calendar_time_of(facts.ftLastWriteTime) <= recorded_at &&
                   lp_os_read_all(fd, lp_buffer_reserve(ret, size), size) == size;
    ret->size += is_read ? size : 0;
    close(fd);
    return is_read;
}
