// A library with a function that it exports and one that it does not.
#include "testing.h"

FRAME static void within(void) {
    free(keep(malloc(100)));
}

FRAME void entry(void) {
    free(keep(malloc(200)));
    within();
}
