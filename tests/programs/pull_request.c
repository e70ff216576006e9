// A library and its test in one. The variable ACTS says how often each function is called, as in "parse=2 print=1".
#include <stdlib.h>
#include <string.h>

#include "frames.h"

static size_t setting(const char *name, size_t usual) {
    const char *acts = getenv("ACTS"), *at = acts ? strstr(acts, name) : NULL;
    return at ? strtoul(at + strlen(name), NULL, 10) : usual;
}

FRAME static void new_node(void) {
    keep(malloc(setting("size=", 40))); // the first line
    for (size_t i = setting("extra=", 0); i > 0; i--)
        keep(malloc(8)); // the second line
}

FRAME static void parse(size_t depth) {
    if (depth > 0)
        parse(depth - 1);
    else
        new_node();
    keep(NULL);
}

FRAME static void print(void) {
    new_node();
    keep(NULL);
}

FRAME static void copy(void) {
    free(keep(malloc(16))); // the third line
}

FRAME static void scrub(void) {
    char dead[8192];
    memset(keep(dead), 0, sizeof dead);
}

int main(void) {
    for (size_t i = setting("parse=", 0); i > 0; i--)
        parse(setting("depth=", 0));
    for (size_t i = setting("print=", 0); i > 0; i--)
        print();
    for (size_t i = setting("copy=", 1); i > 0; i--)
        copy();
    scrub();
    return (int)setting("exit=", 0);
}
