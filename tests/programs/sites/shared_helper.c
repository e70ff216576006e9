// One helper allocates for six callers. All of it is lost.
#include "testing.h"

FRAME static void new_buffer(size_t size) {
    keep(malloc(size));
}

#define CALLER(name, size)                                                                                             \
    FRAME static void name(void) {                                                                                     \
        new_buffer(size);                                                                                              \
        keep(NULL);                                                                                                    \
    }

CALLER(batch, 500)
CALLER(remember, 200)
CALLER(third, 50)
CALLER(fourth, 30)
CALLER(fifth, 12)
CALLER(sixth, 8)

FRAME static void scrub(void) {
    volatile char dead[8192];
    for (size_t i = 0; i < sizeof dead; i++)
        dead[i] = 0;
}

int main(void) {
    batch();
    remember();
    remember();
    third();
    fourth();
    fifth();
    sixth();
    scrub();
}
