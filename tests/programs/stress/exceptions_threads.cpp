// Throws, rethrows and carries exceptions between many threads, so the unwinder and its locks are
// always in use. ClickHouse, MongoDB and any server built on std::future do this.
// records: 50000
#include <atomic>
#include <cstdio>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

static std::atomic<int> destroyed;

struct Guard {
    std::string text = std::string(100, 'g');
    ~Guard() {
        destroyed++;
    }
};

[[gnu::noinline]] static void descend(int depth) {
    Guard guard;
    if (depth == 0)
        throw std::runtime_error(guard.text);
    if (depth > 0)
        descend(depth - 1);
}

static void work() {
    for (int i = 1;; i++) {
        try {
            descend(4);
        } catch (const std::exception &) {
            if (i == 500)
                throw;
        }
    }
}

int main() {
    std::vector<std::future<void>> results;
    for (int i = 0; i < 16; i++)
        results.push_back(std::async(std::launch::async, work));
    int caught = 0;
    for (auto &result : results) {
        try {
            result.get();
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    std::printf("caught %d, destructors run %d\n", caught, destroyed.load());
    return caught != 16 || destroyed != 16 * 500 * 5;
}
