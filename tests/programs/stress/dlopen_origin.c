// Finds a plugin through its own RUNPATH and through $ORIGIN, both of which dlopen takes from its
// caller's address. Relocatable installs (the JDK, conda packages, Qt bundles) rely on this.
// plugin: yes
// build: -Wl,--enable-new-dtags -Wl,-rpath,$ORIGIN
#include <dlfcn.h>
#include <stdio.h>

#ifdef PLUGIN
int plugin_run(void) {
    for (volatile int n = 0; n < 20000000; n++) {
    }
    return 42;
}
#else
static int load(const char *name) {
    int result = -1;
    void *plugin = dlopen(name, RTLD_NOW);
    if (plugin) {
        result = ((int (*)(void))dlsym(plugin, "plugin_run"))();
        dlclose(plugin);
    }
    printf("%s: %d\n", name, result);
    return result == 42;
}

int main(void) {
    int found = load("dlopen_origin.so");
    found += load("$ORIGIN/dlopen_origin.so");
    return found != 2;
}
#endif
