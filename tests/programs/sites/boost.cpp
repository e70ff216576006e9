// Allocates through Boost's containers and strings.
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/circular_buffer.hpp>
#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/container/string.hpp>
#include <boost/unordered_map.hpp>

#include "item.h"

FRAME void uses_lists() {
    boost::container::small_vector<Item, 2> items;
    boost::circular_buffer<int> ring(100);
    for (int i = 0; i < 100; i++) {
        items.push_back(Item());
        ring.push_back(i);
    }
    keep(&ring);
}

FRAME void uses_maps() {
    boost::unordered_map<int, int> hash;
    boost::container::flat_map<int, int> map;
    for (int i = 0; i < 100; i++)
        hash[i] = map[i];
}

FRAME void uses_strings() {
    boost::container::string text;
    for (int i = 0; i < 100; i++)
        text += boost::algorithm::to_upper_copy(std::string(100, 'a')).c_str();
    keep(&text);
}

// NOLINTNEXTLINE(bugprone-exception-escape): an exception fails the test, as it should
int main() {
    uses_lists();
    uses_maps();
    uses_strings();
}
