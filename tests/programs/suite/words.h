// The library that the example suite tests.
#pragma once

struct word {
    struct word *next;
    char *text;
};

struct word *words_add(struct word *rest, const char *text);
void words_free(struct word *words);
