// Holds a std::mutex, by each of the usual guards, while another thread waits for it.
#include <atomic>
#include <mutex>
#include <thread>

#include "testing.h"

static std::mutex mutex;

template <typename Guard> FRAME static void hold() {
    std::atomic<bool> is_coming{false};
    std::thread waiter;
    {
        Guard guard(mutex);
        waiter = std::thread([&] {
            is_coming = true;
            std::lock_guard<std::mutex> own(mutex);
        });
        while (!is_coming)
            usleep(1000);
        usleep(100000);
    }
    waiter.join();
}

int main() {
    hold<std::lock_guard<std::mutex>>();
    hold<std::unique_lock<std::mutex>>();
    hold<std::scoped_lock<std::mutex>>();
}
