// Limits its own CPU time by a timer whose signal it leaves to the default, as judges of contests do.
// status: -26
#include <sys/time.h>

#include "testing.h"

int main(void) {
    free(keep(malloc(1)));
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 120000}, NULL);
    burn(20000);
    return 0;
}
