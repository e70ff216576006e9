// One frame sorts, one waits for a future, and one for a pipe to be opened. Then it loses a ring that holds much more.
#include <algorithm>
#include <fcntl.h>
#include <future>
#include <memory>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define FRAME __attribute__((noinline))

FRAME void present() {
    asm("nop; nop; nop; nop; nop");
}

FRAME void rebuild() {
    std::vector<unsigned> keys(2000000);
    unsigned state = 1;
    std::generate(keys.begin(), keys.end(), [&] { return state = state * 1664525 + 1013904223; });
    std::sort(keys.begin(), keys.end());
}

FRAME void await_others() {
    std::promise<void> loaded;
    mkfifo("pipe", 0600);
    std::thread loader([&] {
        usleep(300000);
        loaded.set_value();
        usleep(300000);
        close(open("pipe", O_WRONLY));
    });
    loaded.get_future().get();
    close(open("pipe", O_RDONLY));
    loader.join();
}

struct Ring {
    std::shared_ptr<Ring> next;
    std::vector<char> load;
};

FRAME void lose_ring() {
    auto ring = std::make_shared<Ring>();
    ring->load.resize(5000);
    ring->next = ring;
}

FRAME void tick(int frame) {
    (frame == 0 ? lose_ring : frame == 1 ? rebuild : await_others)();
    present();
}

int main() {
    for (int frame = 0; frame < 3; frame++)
        tick(frame);
}
