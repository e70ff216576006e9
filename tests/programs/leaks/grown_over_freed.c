// A struct is freed without its member, and a buffer then grows over it.
// lost: 500 0
#include "leaks.h"

struct request {
    char method[64];
    char *body;
    char header[1436];
};

static char *volatile buffer;

FRAME static void work(void) {
    struct request *request = keep(malloc(sizeof *request));
    request->body = malloc(500);
    free(keep(request));
}

int main(void) {
    buffer = malloc(4000);
    work();
    buffer = realloc(buffer, 5528);
    scrub();
    return 0;
}
