// Keeps a block to its end, which is no leak.
#include <stddef.h>

#include "words.h"

struct word *cache;

int main(void) {
    cache = words_add(NULL, "kept");
    return 0;
}
