// Allocates through Abseil's containers and strings.
#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/cord.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "item.h"

FRAME void uses_lists() {
    absl::InlinedVector<Item, 2> items;
    for (int i = 0; i < 100; i++)
        items.push_back(Item());
}

FRAME void uses_maps() {
    absl::flat_hash_map<int, int> hash;
    absl::btree_map<int, int> map;
    for (int i = 0; i < 100; i++)
        hash[i] = map[i];
}

FRAME void uses_strings() {
    std::string text;
    absl::Cord cord;
    for (int i = 0; i < 100; i++) {
        absl::StrAppend(&text, absl::StrFormat("%40d,", i), absl::StrCat(text.substr(0, 20), i));
        cord.Append(text);
    }
    std::vector<std::string> parts = absl::StrSplit(text, ',');
    keep(&parts);
}

int main() {
    uses_lists();
    uses_maps();
    uses_strings();
}
