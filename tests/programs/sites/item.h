// An element that allocates when a container copies it.
#pragma once

#include "testing.h"

struct Item {
    Item() = default;
    Item &operator=(const Item &) = default;
    FRAME Item(const Item &) {
        free(keep(malloc(7)));
    }
};
