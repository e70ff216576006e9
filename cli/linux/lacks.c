#include "cli/arguments.h"

const char *lp_option_lack(const char *name) {
    (void)name;
    return NULL;
}

void lp_print_example(const char *example) {
    printf("  %s\n", example);
}
