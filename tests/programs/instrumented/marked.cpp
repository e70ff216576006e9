// limpet.h in C++: through an exception, in a template, a lambda and an inline function, and in a constructor.
#include <limpet.h>

#include <stdexcept>
#include <thread>

inline void thrower() {
    LIMPET_FUNCTION();
    throw std::runtime_error("up");
}

template <int Size> static void sized() {
    LIMPET_ZONE_VALUE("sized", Size);
}

static struct Early {
    Early() noexcept {
        LIMPET_ZONE("early");
    }
} early;

int main() {
    try {
        LIMPET_ZONE("attempt");
        thrower();
    } catch (const std::runtime_error &) {
        LIMPET_ZONE("recover");
    }
    std::thread([] {
        LIMPET_ZONE("lambda");
        sized<1>();
        sized<2>();
    }).join();
}
