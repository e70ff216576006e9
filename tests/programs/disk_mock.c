// Preloaded into limpet. With -DQUOTA, the user has a quota of 2 MiB, of which half is used. Otherwise no disk reports
// its size.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/quota.h>
#include <sys/vfs.h>

#ifdef QUOTA
long syscall(long number, ...) {
    enum {
        QUOTACTL_FD = 443
    };
    long words[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    if (number == QUOTACTL_FD && (unsigned)words[1] == QCMD((unsigned)Q_GETQUOTA, USRQUOTA)) {
        *(struct dqblk *)words[3] = (struct dqblk){.dqb_bhardlimit = 2048, .dqb_curspace = 1 << 20};
        return 0;
    }
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
#else
int fstatfs64(int fd, struct statfs64 *ret) {
    (void)fd;
    *ret = (struct statfs64){0};
    return 0;
}
#endif
