// Drops a map of strings and vectors; keeps a like one, an array with a cookie, and an object by its second base.
// lost: 48 1056
#include <map>
#include <string>
#include <vector>

#include "leaks.h"

using Table = std::map<std::string, std::vector<int>>;

struct First {
    virtual ~First() = default;
};
struct Second {
    virtual ~Second() = default;
};
struct Both : First, Second {};

static void *volatile kept[3];

FRAME static void work() {
    for (int round = 0; round < 2; round++) {
        auto *table = new Table;
        for (char letter = 'a'; letter < 'e'; letter++)
            (*table)[std::string(75, letter)].resize(25);
        kept[0] = table;
    }
    kept[1] = new std::string[3];
    kept[2] = static_cast<Second *>(new Both);
}

int main() {
    work();
    scrub();
}
