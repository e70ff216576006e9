// Loads a plugin, with a libc of its own, into a new namespace, and calls it while holding the loader's lock.
// plugin: yes
// warns: dlmopen
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

#include "testing.h"

#ifdef PLUGIN
int plugin_work(struct dl_phdr_info *module, size_t size, void *count) {
    free(keep(malloc(size)));
    burn(5);
    *(int *)count += module != NULL;
    return *(int *)count == 3;
}
#else
int main(int argc, char **argv) {
    char path[4096];
    snprintf(path, sizeof path, "%s.so", argv[argc - 1]);
    for (int round = 0; round < 3; round++) {
        int count = 0;
        void *plugin = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
        CHECK(plugin && !dlerror());
        dl_iterate_phdr(dlsym(plugin, "plugin_work"), &count);
        CHECK(!dlsym(plugin, "missing"));
        free(keep(malloc(1)));
        printf("calls: %d, error kept: %d\n", count, dlerror() != NULL);
        dlclose(plugin);
    }
    return 0;
}
#endif
