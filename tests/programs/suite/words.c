#include "words.h"

#include <stdlib.h>
#include <string.h>

struct word *words_add(struct word *rest, const char *text) {
    struct word *word = malloc(sizeof *word);
    *word = (struct word){rest, strdup(text)};
    return word;
}

void words_free(struct word *words) {
    for (struct word *next; words; words = next) {
        next = words->next;
        free(words->text);
        free(words);
    }
}
