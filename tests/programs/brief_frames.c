// Frames of brief calls. The 150th of 200 has 20 times as many as the others.
#include "testing.h"

FRAME void brief(void) {
    for (int i = 0; i < 500; i++)
        __asm__ volatile("");
}

FRAME void present(void) {
    getppid();
}

int main(void) {
    for (int frame = 0; frame < 200; frame++) {
        for (int i = 0; i < (frame == 150 ? 40000 : 2000); i++)
            brief();
        if (frame == 150)
            usleep(200000);
        present();
    }
}
