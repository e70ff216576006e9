// Frees all that it allocates, but for the buffer of stdout.
#include <stdio.h>

#include "words.h"

int main(void) {
    struct word *words = words_add(words_add(NULL, "world"), "hello");
    puts(words->text);
    words_free(words);
    return 0;
}
