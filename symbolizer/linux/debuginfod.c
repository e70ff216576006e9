#include "symbolizer/linux/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* libdebuginfod brings curl and a TLS library with it, which would slow every start of limpet if it were linked. */
static struct {
    void *(*begin)(void);
    int (*find_debuginfo)(void *client, const unsigned char *id, int size, char **path);
    void (*end)(void *client);
} library;

static void load_library(void) {
    void *handle = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!handle)
        return;
    library.begin = dlsym(handle, "debuginfod_begin");
    library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo");
    library.end = dlsym(handle, "debuginfod_end");
}

static void *start_client(struct lp_trouble *trouble) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers) {
        lp_trouble_note(trouble, "--debuginfod has no server to ask; name one in DEBUGINFOD_URLS");
        return NULL;
    }
    pthread_once(&once, load_library);
    void *client = library.begin && library.find_debuginfo && library.end ? library.begin() : NULL;
    if (!client)
        lp_trouble_note(trouble, "--debuginfod needs a libdebuginfod.so.1 that can download; install it "
                                 "(libdebuginfod1 on Debian)");
    return client;
}

struct lp_elf *lp_debuginfod_fetch(const struct lp_build_id *id, struct lp_trouble *trouble) {
    void *client = start_client(trouble);
    if (!client)
        return NULL;
    char *path = NULL;
    int fd = library.find_debuginfo(client, id->bytes, id->size, &path);
    library.end(client);

    struct lp_elf *file = NULL;
    if (fd >= 0) {
        file = lp_elf_create(fd, path);
        close(fd);
    } else if (fd != -ENOENT) {
        lp_trouble_note(trouble, "cannot download debug files: %s; check DEBUGINFOD_URLS", strerror(-fd));
    }
    free(path);
    return file;
}
