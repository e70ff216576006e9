// Compiled twice into one library, the second time with SECOND: two files that have one inline function.
#include <limpet.h>

#ifdef SECOND
static_assert(__COUNTER__ == 0, "as an earlier zone would, this takes a number");
#endif

inline __attribute__((always_inline)) void shared() {
    LIMPET_ZONE("outer");
    LIMPET_ZONE("inner");
    LIMPET_BEGIN(zone, "innermost");
    LIMPET_END(zone);
}

void work_in_second();

#ifdef SECOND
void work_in_second() {
    shared();
}
#else
extern "C" void work() {
    shared();
    work_in_second();
}
#endif
