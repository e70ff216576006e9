// Uses LeakSanitizer's interface where that is present, in the way that its argument names. Each block has a size that
// is another power of two, so a total tells which were reported.
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "leaks/leaks.h"

extern "C" {
void __lsan_ignore_object(const void *) __attribute__((weak));
void __lsan_disable() __attribute__((weak));
void __lsan_enable() __attribute__((weak));
void __lsan_register_root_region(const void *, size_t) __attribute__((weak));
void __lsan_unregister_root_region(const void *, size_t) __attribute__((weak));
int __lsan_do_recoverable_leak_check() __attribute__((weak));
}

#ifdef LIBRARY

static void __attribute__((constructor)) start() {
    void *block = keep(malloc(16));
    if (__lsan_ignore_object)
        __lsan_ignore_object(block);
}

extern "C" FRAME void lose_in_plugin() {
    keep(malloc(32));
}

#else

extern "C" const char *__lsan_default_suppressions() {
    return getenv("DEFAULT_SUPPRESSIONS") ? getenv("DEFAULT_SUPPRESSIONS") : "";
}

extern "C" int __lsan_is_turned_off() {
    return getenv("TURNED_OFF") != nullptr;
}

// 256 and 512 are lost.
FRAME static void ignore() {
    CHECK(__lsan_ignore_object);
    void **holder = (void **)keep(calloc(1, 64));
    holder[3] = malloc(16);
    __lsan_ignore_object(holder + 5);
    __lsan_ignore_object("no block");
    for (int i = 0; i < 2; i++) {
        void *block = keep(malloc(256));
        if (i == 0) {
            __lsan_ignore_object(block);
            free(block);
        }
    }
    void *grown = malloc(32);
    __lsan_ignore_object(grown);
    keep(realloc(grown, 512));
}

FRAME static void *lose_in_thread(void *) {
    keep(malloc(128));
    scrub();
    return nullptr;
}

// 128 and 256 are lost.
FRAME static void disable() {
    CHECK(__lsan_disable && __lsan_enable);
    pthread_t thread;
    __lsan_disable();
    __lsan_disable();
    void **holder = (void **)keep(calloc(1, 16));
    __lsan_enable();
    keep(new char[32]);
    CHECK(pthread_create(&thread, nullptr, lose_in_thread, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
    __lsan_enable();
    holder[1] = malloc(64);
    keep(malloc(256));
}

// The holders, 64 and 128, are lost, and so is 32.
FRAME static void register_regions() {
    CHECK(__lsan_register_root_region && __lsan_unregister_root_region);
    void **holder = (void **)keep(calloc(1, 64)), **other = (void **)keep(calloc(1, 128));
    holder[1] = malloc(16);
    other[1] = malloc(32);
    __lsan_register_root_region(other + 1, 8);
    __lsan_register_root_region(holder + 1, 8);
    __lsan_unregister_root_region(other + 1, 8);
}

// 32 is lost.
FRAME static void look_up() {
    auto function = (void (*)(const void *))dlsym(RTLD_DEFAULT, "__lsan_ignore_object");
    function(malloc(16));
    keep(malloc(32));
}

// The child loses 128.
FRAME static void fork_within() {
    CHECK(__lsan_ignore_object && __lsan_disable && __lsan_enable);
    void **holder = (void **)keep(calloc(1, 16));
    __lsan_ignore_object(holder);
    __lsan_disable();
    pid_t child = fork();
    keep(malloc(32));
    __lsan_enable();
    if (child == 0) {
        holder[1] = malloc(64);
        keep(malloc(128));
    }
    CHECK(child == 0 || waitpid(child, nullptr, 0) == child);
}

FRAME static void use_plugin(bool unloads) {
    void *plugin = dlopen("./plugin.so", RTLD_LAZY);
    ((void (*)())dlsym(plugin, "lose_in_plugin"))();
    if (unloads)
        dlclose(plugin);
}

template <typename T> struct Box { T value; };

template <typename T> FRAME Box<T> *make_box(size_t size) {
    return (Box<T> *)keep(malloc(size));
}

struct Filler {
    FRAME void operator()(int size) const {
        keep(malloc((size_t)size));
    }
};

FRAME static void vendor_init() {
    keep(malloc(16));
}

FRAME static void lose_in_many_ways() {
    void *(*volatile zeroed)(size_t, size_t) = calloc;
    void *aligned;
    vendor_init();
    keep(zeroed(1, 32));
    keep(realloc(keep(malloc(1)), 64));
    CHECK(posix_memalign(&aligned, 64, 128) == 0);
    keep(new Box<char[256]>);
    make_box<int>(512);
    make_box<Box<unsigned long>>(1024);
    Filler()(2048);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    const char *way = argv[1];
    if (strcmp(way, "probe") == 0)
        printf("%d%d%d %d\n", !!__lsan_ignore_object, !!__lsan_enable, !!dlsym(RTLD_DEFAULT, "__lsan_disable"),
               __lsan_enable ? __lsan_do_recoverable_leak_check() : -1);
    const struct {
        const char *name;
        void (*run)();
    } ways[] = {{"ignore", ignore}, {"disable", disable},  {"regions", register_regions},
                {"dlsym", look_up}, {"fork", fork_within}, {"many", lose_in_many_ways}};
    for (const auto &each : ways)
        if (strcmp(way, each.name) == 0)
            each.run();
    if (strstr(way, "plugin"))
        use_plugin(strstr(way, "unloaded"));
    scrub();
    return 0;
}

#endif
