// Frees a block by a function of mock.c that limpet does not know, if it has an argument.
#include <stddef.h>

void *mi_malloc(size_t size);
void mi_free(void *block), mi_free_tomorrow(void *block);

int main(int argc, char **argv) {
    (void)argv;
    (argc > 1 ? mi_free_tomorrow : mi_free)(mi_malloc(100));
}
