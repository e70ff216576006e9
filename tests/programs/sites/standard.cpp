// Allocates through the standard library, and in code of its own that is named like a standard library's.
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "item.h"

FRAME void uses_lists() {
    std::vector<Item> items;
    for (int i = 0; i < 100; i++)
        items.push_back(Item());
}

FRAME void uses_maps() {
    std::unordered_set<int> hash;
    std::map<int, int> map;
    for (int i = 0; i < 100; i++)
        hash.insert(map[i] + i);
}

FRAME void uses_strings() {
    std::string text;
    for (int i = 0; i < 100; i++)
        text += std::string(100, 'a');
    keep(&text);
}

namespace core {
struct Engine {
    FRAME static void start() {
        free(keep(malloc(7)));
        keep(nullptr);
    }
};
} // namespace core

int main() {
    uses_lists();
    uses_maps();
    uses_strings();
    core::Engine::start();
}
