// C++ with deep inlining, and with functions that gcc gives no linkage name.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#define ALWAYS_INLINE inline __attribute__((always_inline))

namespace shop {
namespace {
struct Till {
    ALWAYS_INLINE void ring(int amount) {
        std::printf("%d\n", amount);
    }
};
} // namespace

static ALWAYS_INLINE void greet(const char *name) {
    std::printf("hello %s!\n", name);
}

__attribute__((noinline)) void serve(std::vector<int> &prices, const char *name) {
    auto charge = [&](int price) __attribute__((always_inline)) { // CHARGE
        Till().ring(price);
    };
    greet(name);
    for (int price : prices)
        charge(price);
    prices.push_back(7);
}
} // namespace shop

int main(int argc, char **argv) {
    std::map<std::string, std::vector<int>> orders;
    for (int i = 0; i < argc; i++)
        orders[argv[i]].push_back(i);
    for (auto &order : orders) {
        std::sort(order.second.begin(), order.second.end(), [](int a, int b) { return a > b; });
        shop::serve(order.second, order.first.c_str());
    }
}
