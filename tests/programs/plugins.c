// Loads and unloads each library that it is given; they land on the same addresses. Built with -DPLUGIN=NAME and
// -DROOM=BYTES, it is such a library.
#include <dlfcn.h>

#include "testing.h"

#ifdef PLUGIN
FRAME static void PLUGIN(void) {
    char room[ROOM];
    keep(room);
    for (int i = 0; i < 10; i++)
        free(keep(malloc(1)));
}

FRAME void enter(void) {
    PLUGIN();
}
#else
FRAME int main(int argc, char **argv) {
    void *first_address = NULL;
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        CHECK(plugin);
        void *enter = dlsym(plugin, "enter");
        first_address = first_address ? first_address : enter;
        CHECK(enter == first_address);
        ((void (*)(void))enter)();
        dlclose(plugin);
    }
    return 0;
}
#endif
