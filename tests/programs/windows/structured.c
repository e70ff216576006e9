// Structured exceptions, which only clang compiles, through functions that may be hooked.
#include "testing.h"

static int finished;

FRAME void raises(bool faults) {
    linger(2);
    if (faults)
        *(volatile int *)keep(NULL) = 1;
    RaiseException(0xe0001234, 0, 0, NULL);
}

FRAME void finishes(bool faults) {
    __try {
        raises(faults);
    } __finally {
        finished++;
    }
}

FRAME DWORD handles(bool faults) {
    DWORD code = 0; // Wine 8 gives it to the filter alone
    __try {
        finishes(faults);
    } __except (code = GetExceptionCode(), EXCEPTION_EXECUTE_HANDLER) {
        Sleep(20);
    }
    return code;
}

FRAME int main(void) {
    for (int i = 0; i < 5; i++)
        CHECK(handles(false) == 0xe0001234 && handles(true) == EXCEPTION_ACCESS_VIOLATION);
    CHECK(finished == 10);
    return 0;
}
