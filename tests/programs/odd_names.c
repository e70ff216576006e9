// Names that would be markup, a formula or two frames, if they were not kept as text.
#define _GNU_SOURCE
#include <limpet.h>
#include <pthread.h>

#include "testing.h"

void formula(void) __asm__("\"=cmd();\"");

FRAME void formula(void) {
    keep(malloc(100));
}

int main(void) {
    LIMPET_ZONE("</script><img src=x onerror=alert(1)>,\"\xff\n");
    pthread_setname_np(pthread_self(), "<img src=y>");
    LIMPET_PLOT("<!--", 1);
    formula(); // </script><img src=z>
    return 0;
}
