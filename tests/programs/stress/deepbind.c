// Loads a plugin with RTLD_DEEPBIND, which binds it straight to libc's allocator, and passes blocks
// both ways. PHP's extensions and Samba's modules have been loaded like this.
// plugin: yes
// records: 4000
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef PLUGIN
char *plugin_exchange(char *text) {
    char *reply = malloc(strlen(text) + 100);
    strcat(strcpy(reply, text), " and back");
    free(text);
    for (volatile int n = 0; n < 20000; n++) {
    }
    return reply;
}
#else
int main(int argc, char **argv) {
    char path[4096];
    snprintf(path, sizeof path, "%s.so", argv[argc - 1]);
    void *plugin = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    if (!plugin)
        return 2;
    char *(*exchange)(char *) = (char *(*)(char *))dlsym(plugin, "plugin_exchange");
    int good = 0;
    for (int i = 0; i < 2000; i++) {
        char *reply = exchange(strdup("there"));
        good += strcmp(reply, "there and back") == 0;
        free(reply);
    }
    printf("exchanges: %d\n", good);
    return good != 2000;
}
#endif
