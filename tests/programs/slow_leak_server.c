// usage: slow_leak_server SOCKET
// Prints its pid, and answers each byte from one client. Beside a small leak, it has a cache that fills, a log that is
// flushed now and then, and much that is freed at once.
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "testing.h"

FRAME static void remember(size_t request) {
    static void *cache[256];
    void *entry = malloc(16384);
    free(cache[request % 256]);
    cache[request % 256] = entry;
}

FRAME static void log_request(size_t request) {
    static void *lines[300];
    for (size_t i = 0; request % 300 == 0 && i < 300; i++)
        free(lines[i]);
    lines[request % 300] = malloc(4096);
}

FRAME static void parse(void) {
    for (size_t i = 0; i < 1000; i++)
        free(keep(malloc(16 + i)));
}

FRAME static void open_session(void) {
    keep(malloc(24));
}

int main(int argc, char **argv) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    CHECK(argc == 2 && strlen(argv[1]) < sizeof name.sun_path);
    memcpy(name.sun_path, argv[1], strlen(argv[1]));
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&name, sizeof name) == 0 && listen(listener, 1) == 0);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    int client = accept(listener, NULL, NULL);
    char byte;
    for (size_t request = 0; read(client, &byte, 1) == 1; request++) {
        remember(request);
        log_request(request);
        parse();
        open_session();
        CHECK(write(client, &byte, 1) == 1);
    }
    return 0;
}
