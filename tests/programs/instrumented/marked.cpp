// limpet.h in C++: through an exception, in a template, a lambda, an inline function and a constructor, and with
// temporaries for strings.
#include <limpet.h>

#include <stdexcept>
#include <string>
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

static std::string on_the_heap() {
    return std::string(40, 'x');
}

int main() {
    LIMPET_MESSAGE(LIMPET_INFO, on_the_heap().c_str());
    LIMPET_PLOT(on_the_heap().c_str(), 1);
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
