// Makes 1,000 allocations. The test of the suite changes it to make a tenth more.
#include <stdlib.h>

#include "words.h"

int main(void) {
    struct word *words = NULL;
    for (int i = 0; i < 500; i++)
        words = words_add(words, "many");
    words_free(words);
    return 0;
}
