// operator new fails, calls a handler that frees a reserve, and then throws.
#include <new>

#include "frames.h"

static char *volatile reserve;
static void *volatile kept;

static void release_reserve() {
    delete[] reserve;
    reserve = nullptr;
    std::set_new_handler(nullptr);
}

FRAME static void set_aside() {
    reserve = new char[1000];
}

FRAME static void afterwards() {
    kept = new char[77];
}

int main(int argc, char **) {
    set_aside();
    std::set_new_handler(release_reserve);
    try {
        keep(operator new(static_cast<std::size_t>(argc) << 60));
    } catch (const std::bad_alloc &) {
        afterwards();
    }
}
