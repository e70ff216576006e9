// Leaks behind a shell that drops its exit status.
#include <stddef.h>

#include "words.h"

int main(void) {
    for (int i = 0; i < 3; i++)
        words_add(NULL, "hidden");
    return 0;
}
