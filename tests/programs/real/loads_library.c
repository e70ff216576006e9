// Leaves the loader with blocks that only it refers to, which a leak checker excuses by who asked for them.
#include <dlfcn.h>

int main(void) {
    return !dlopen("libresolv.so.2", RTLD_NOW | RTLD_GLOBAL);
}
