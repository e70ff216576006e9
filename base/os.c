#include "base/os.h"

#include <errno.h>
#include <unistd.h>

/* Each new descriptor is the lowest that is free, so the highest ones stay free for brief uses. */
int lp_os_keep_descriptor(int fd, unsigned reserve) {
    if (fd < 0 || (uint64_t)fd + reserve < lp_os_descriptor_limit())
        return fd;
    close(fd);
    errno = EMFILE;
    return -1;
}
