// A DLL whose inner function has the name that INNER is defined as.
#include "testing.h"

FRAME static void INNER(void) {
    free(keep(malloc(11)));
}

__declspec(dllexport) FRAME void plugin_work(void) {
    for (int i = 0; i < 5; i++)
        INNER();
}
