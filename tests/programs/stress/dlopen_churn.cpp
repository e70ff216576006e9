// Loads, calls and unloads a plugin in a loop, so its addresses are reused, while other threads throw
// and allocate. Audio hosts scanning plugins, PAM and hot-reloading game engines do this.
// plugin: yes
// records: 4000
#include <cstdlib>

#ifdef PLUGIN
static thread_local int calls;

extern "C" int plugin_run() {
    void *block = std::malloc(300);
    for (volatile int n = 0; n < 200000;)
        n = n + 1;
    std::free(block);
    return ++calls; // 1 if the plugin really was unloaded last time
}
#else
#include <atomic>
#include <cstdio>
#include <dlfcn.h>
#include <stdexcept>
#include <string>
#include <thread>

static std::atomic<bool> stop;

static void throw_and_allocate() {
    while (!stop) {
        try {
            throw std::runtime_error(std::string(200, 'e'));
        } catch (const std::exception &) {
        }
    }
}

int main(int, char **argv) {
    std::string path = std::string(argv[0]) + ".so";
    std::thread first(throw_and_allocate), second(throw_and_allocate);
    int fresh = 0;
    for (int i = 0; i < 200; i++) {
        if (void *plugin = dlopen(path.c_str(), i % 2 ? RTLD_NOW : RTLD_LAZY)) {
            fresh += reinterpret_cast<int (*)()>(dlsym(plugin, "plugin_run"))() == 1;
            dlclose(plugin);
        }
    }
    stop = true;
    first.join();
    second.join();
    std::printf("fresh loads: %d\n", fresh);
    return fresh != 200;
}
#endif
