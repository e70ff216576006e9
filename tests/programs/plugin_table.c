// Reaches dlopen by a jump through a pointer. Only the program's own search path has the library.
#include <dlfcn.h>

static void *(*volatile open_library)(const char *, int);

__attribute__((noinline)) void *zone_open(const char *name) {
    return open_library(name, RTLD_NOW);
}

int main(void) {
    open_library = dlopen;
    return zone_open("libplugin.so") ? 0 : 1;
}
