// Is linked with plugin.so, and puts other.so in its place before any constructor has run.
#include <stdio.h>

void enter(void);

static void replace(void) {
    rename("other.so", "plugin.so");
}

__attribute__((section(".preinit_array"), used)) static void (*const preinit)(void) = replace;

int main(void) {
    enter();
    return 0;
}
