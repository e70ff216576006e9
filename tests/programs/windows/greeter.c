// Says how the server at the given port of loopback answers Tracy's hello.
#include "testing.h"

int main(int argc, char **argv) {
    CHECK(argc == 2 && WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) == 0);
    struct sockaddr_in address = {AF_INET, htons((u_short)atoi(argv[1])), {.S_un.S_addr = htonl(INADDR_LOOPBACK)}};
    SOCKET peer = socket(AF_INET, SOCK_STREAM, 0);
    char answer = -1;
    CHECK(connect(peer, (struct sockaddr *)&address, sizeof address) == 0);
    send(peer, "TracyPrf\x4c\0\0\0", 12, 0);
    recv(peer, &answer, 1, 0);
    say_number(answer);
    return 0;
}
