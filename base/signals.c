#include "base/signals.h"

#include <stddef.h>

#include "base/macros.h"

const char *lp_signal_name(uint32_t signal) {
    // clang-format off
    static const char *const names[] = {
        NULL, "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
        "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF",
        "WINCH", "POLL", "PWR", "SYS",
    };
    // clang-format on
    return signal < LP_COUNT(names) ? names[signal] : NULL;
}

bool lp_signal_is_crash(uint32_t signal) {
    enum {
        ILL = 4,
        FPE = 8,
        SEGV = 11,
        SYS = 31
    };
    return (signal >= ILL && signal <= FPE) || signal == SEGV || signal == SYS;
}

const char *lp_exception_name(uint32_t status) {
    static const struct {
        uint32_t status;
        const char *name;
    } names[] = {
        {0x80000003, "breakpoint"},          {0xc0000005, "access violation"}, {0xc0000006, "page error"},
        {0xc000001d, "illegal instruction"}, {0xc0000094, "division by zero"}, {0xc00000fd, "stack overflow"},
        {0xc0000135, "missing DLL"},         {0xc000013a, "Ctrl-C"},           {0xc0000374, "heap corruption"},
        {0xc0000409, "fail fast"},
    };
    for (size_t i = 0; i < LP_COUNT(names); i++)
        if (names[i].status == status)
            return names[i].name;
    return NULL;
}
