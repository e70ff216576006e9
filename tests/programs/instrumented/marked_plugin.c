// A library whose zone is named by the macro NAME.
#include <limpet.h>

#ifndef NAME
#define NAME "plugin"
#endif

void work(void);

void work(void) {
    LIMPET_ZONE(NAME);
    LIMPET_PLOT(NAME, 1);
}
