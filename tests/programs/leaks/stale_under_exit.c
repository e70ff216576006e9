// Returns from main, whose frame is full of pointers. exit() then has its own frames there, and writes little of them.
// lost: 320 0
#include "leaks.h"

int main(void) {
    void *volatile blocks[32];
    for (int i = 0; i < 32; i++)
        blocks[i] = malloc(10);
    return !blocks[0];
}
