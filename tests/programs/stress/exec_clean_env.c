// Execs with an environment of its own choosing, then with none; each new image must see
// exactly what it was given. env -i, sudo, cron and Bazel's actions do this.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int list_environment(const char *stage) {
    int count = 0;
    for (; environ[count]; count++)
        printf("%s: %.*s\n", stage, (int)strcspn(environ[count], "="), environ[count]);
    printf("%s: %d variables\n", stage, count);
    fflush(stdout);
    return count;
}

int main(int argc, char **argv) {
    for (clock_t end = clock() + 30000; clock() < end;)
        for (volatile int n = 0; n < 10000; n++) {
        }
    if (argc == 1) {
        char *chosen[] = {"LANG=C", "JOB=build", NULL};
        execle(argv[0], argv[0], "chosen", (char *)NULL, chosen);
    } else if (strcmp(argv[1], "chosen") == 0) {
        if (list_environment("chosen") != 2)
            return 1;
        clearenv();
        execl(argv[0], argv[0], "empty", (char *)NULL);
    } else {
        return list_environment("empty") != 0;
    }
    return 2;
}
