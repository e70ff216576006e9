// Writes its title over its arguments and its environment, and then forks and runs a program.
// PostgreSQL, nginx and redis do this.
// records: 2000
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "testing.h"

static void work(void) {
    for (int i = 0; i < 1000; i++)
        free(keep(malloc(100)));
    burn(20);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        work();
        printf("variables: %d\n", environ[0] != NULL);
        return 0;
    }
    char *program = strdup(argv[0]), *end = argv[0];
    for (char **entry = environ; *entry; entry++)
        end = *entry + strlen(*entry);
    memset(argv[0], 'x', (size_t)(end - argv[0]));
    environ = NULL;
    if (fork() == 0) {
        work();
        _exit(execl(program, program, "again", NULL));
    }
    int status = -1;
    wait(&status);
    return status != 0;
}
