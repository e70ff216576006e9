#include "base/disk.h"

#include <errno.h>

#include "base/windows/system.h"

#include <winternl.h>

const int lp_quota_error = ENOSPC;

/* GetDiskFreeSpaceEx() would need a path, which a deleted file lacks. The caller's figures take quotas into account. */
bool lp_disk_space_of(int fd, struct lp_disk_space *ret) {
    IO_STATUS_BLOCK status;
    FILE_FS_FULL_SIZE_INFORMATION disk;
    if (NtQueryVolumeInformationFile(lp_handle_of(fd), &status, &disk, sizeof disk, FileFsFullSizeInformation) != 0)
        return false;
    uint64_t unit = (uint64_t)disk.SectorsPerAllocationUnit * disk.BytesPerSector;
    *ret = (struct lp_disk_space){(uint64_t)disk.TotalAllocationUnits.QuadPart * unit,
                                  (uint64_t)disk.CallerAvailableAllocationUnits.QuadPart * unit};
    return ret->total > 0;
}
