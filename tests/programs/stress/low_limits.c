// Lowers its own limits on descriptors, address space and file size, and works right up against them.
// OpenSSH's rlimit sandbox, programming-contest judges and ulimit in scripts do this.
// records: 32
// scanned: no
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static void limit(int resource, rlim_t value) {
    struct rlimit current;
    getrlimit(resource, &current);
    current.rlim_cur = value;
    setrlimit(resource, &current);
}

int main(int argc, char **argv) {
    if (argc == 1) { // The new image starts up under the limits.
        closefrom(3);
        limit(RLIMIT_NOFILE, 8);
        limit(RLIMIT_AS, 64 << 20);
        limit(RLIMIT_FSIZE, 4096);
        execl(argv[0], argv[0], "limited", (char *)NULL);
        return 2;
    }
    int opened = 0, megabytes = 0;
    while (open("/dev/null", O_RDONLY) >= 0)
        opened++;
    int out_of_files = errno == EMFILE;
    void **chain = NULL;
    for (void **block; (block = malloc(1 << 20)); chain = block, megabytes++)
        *block = chain;
    int out_of_memory = errno == ENOMEM;
    for (volatile int n = 0; n < 50000000; n++) {
    }
    for (void **next; chain; chain = next) {
        next = *chain;
        free(chain);
    }
    printf("opened %d, EMFILE %d, got 32 MiB %d, ENOMEM %d\n", opened, out_of_files, megabytes >= 32, out_of_memory);
    return opened != 5 || !out_of_files || megabytes < 32 || !out_of_memory;
}
