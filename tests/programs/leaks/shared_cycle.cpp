// Two objects own each other. An exception is thrown and caught.
// lost: 32 32
#include <iostream>
#include <memory>
#include <stdexcept>

#include "leaks.h"

struct Peer {
    std::shared_ptr<Peer> other;
};

FRAME static void work() {
    auto one = std::make_shared<Peer>();
    one->other = std::make_shared<Peer>();
    one->other->other = one;
    throw std::runtime_error("a message that is too long to be stored in place");
}

int main() {
    try {
        work();
    } catch (const std::exception &error) {
        std::cout << error.what() << std::endl;
    }
    scrub();
}
