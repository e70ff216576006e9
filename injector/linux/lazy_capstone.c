/* capstone's functions, from a library that is loaded when the first is called. To relocate its tables would take a
 * third of a short recording's time, and most recordings hook no function. */
#include <capstone.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define FUNCTIONS(X) X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)

#define DECLARE(name) __typeof__(name) *(name);
static struct { FUNCTIONS(DECLARE) } library;

static void *found_or_exit(void *found) {
    if (found)
        return found;
    fprintf(stderr, "limpet: cannot load capstone: %s\n", dlerror());
    _Exit(1);
}

static void load_library(void) {
    char name[32];
    snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);
    void *handle = found_or_exit(dlopen(name, RTLD_LAZY));
#define FIND(function) library.function = found_or_exit(dlsym(handle, #function));
    FUNCTIONS(FIND)
}

cs_err cs_open(cs_arch arch, cs_mode mode, csh *handle) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    return library.cs_open(arch, mode, handle);
}

cs_err cs_option(csh handle, cs_opt_type type, size_t value) {
    return library.cs_option(handle, type, value);
}

cs_insn *cs_malloc(csh handle) {
    return library.cs_malloc(handle);
}

bool cs_disasm_iter(csh handle, const uint8_t **code, size_t *size, uint64_t *address, cs_insn *insn) {
    return library.cs_disasm_iter(handle, code, size, address, insn);
}

void cs_free(cs_insn *insn, size_t count) {
    library.cs_free(insn, count);
}

cs_err cs_close(csh *handle) {
    return library.cs_close(handle);
}
