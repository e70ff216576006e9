// Uses every kind of new and delete once. Built with -DPLUGIN, it is a library that the program loads late.
#include <cstdint>
#include <dlfcn.h>
#include <new>

#include "testing.h"

#ifdef PLUGIN
extern "C" FRAME void in_plugin() {
    operator delete(keep(operator new(500)));
}
#else
FRAME static void every_operator() {
    const auto wide = std::align_val_t(256);
    operator delete(keep(operator new(1)));
    operator delete(keep(operator new(2)), 2);
    operator delete(keep(operator new(4, std::nothrow)), std::nothrow);
    operator delete(keep(operator new(256, wide)), wide);
    operator delete(keep(operator new(256, wide, std::nothrow)), 256, wide);
    operator delete[](keep(operator new[](8)));
    operator delete[](keep(operator new[](16, std::nothrow)), 16);
    operator delete[](keep(operator new[](256, wide)), wide, std::nothrow);
}

FRAME static void throws() {
    static volatile size_t huge = SIZE_MAX / 2;
    try {
        keep(operator new(huge));
    } catch (const std::bad_alloc &) {
        return;
    }
    _exit(1);
}

FRAME static void after_throwing() {
    keep(operator new(77));
}

FRAME int main(int argc, char **argv) {
    every_operator();
    if (argc > 2)
        throws();
    after_throwing();
    void *plugin = dlopen(argv[1], RTLD_LAZY);
    CHECK(plugin);
    reinterpret_cast<void (*)()>(dlsym(plugin, "in_plugin"))();
    return 0;
}
#endif
