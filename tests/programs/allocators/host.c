// For each argument, loads that library, calls its work(), and with a "-" after it, unloads it again.
#include <dlfcn.h>
#include <string.h>

#include "testing.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        CHECK(library);
        ((void (*)(void))dlsym(library, "work"))();
        if (i + 1 < argc && strcmp(argv[i + 1], "-") == 0) {
            CHECK(dlclose(library) == 0);
            i++;
        }
    }
}
