// Cuts a list, and loses its tail.
#include <stddef.h>

#include "words.h"

int main(void) {
    struct word *words = words_add(words_add(NULL, "lost"), "first");
    words->next = NULL;
    words_free(words);
    return 0;
}
