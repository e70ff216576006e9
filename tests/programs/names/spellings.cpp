// Functions whose names are hard to write or to match. Each is called at least once.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "../frames.h"

#define APART __attribute__((noinline))

static volatile long sink;

namespace shop {
namespace {
struct Till {
    long sum = 0;
    APART void ring(long amount) {
        sink = sum += amount;
    }
};
} // namespace

struct Vec {
    long x;
    APART Vec operator*(long by) const {
        return {sink = x * by};
    }
    APART Vec &operator*=(long by) {
        return sink = x *= by + 1, *this;
    }
    APART const Vec *operator->() const {
        return sink = 2, this;
    }
    APART bool operator<(const Vec &other) const {
        return sink = 3, x < other.x;
    }
    APART bool operator==(const Vec &other) const {
        return sink = 4, x == other.x;
    }
    APART long operator()(long at) const {
        return sink = x + at;
    }
    APART long operator[](long at) const {
        return sink = x - at;
    }
    APART long operator,(long at) const {
        return sink = x ^ at;
    }
    APART explicit operator unsigned long() const {
        return sink = x | 5;
    }
    using Callback = void (*)(int);
    APART operator Callback() const {
        return sink = 6, nullptr;
    }
    using Member = long (Vec::*)() const;
    APART explicit operator Member() const {
        return sink = 17, nullptr;
    }
    template <class T> APART long operator<<(T) const {
        return sink = x + sizeof(T);
    }
};

APART long operator""_cents(unsigned long long amount) {
    return sink = (long)amount + 7;
}

template <class T, class U = int> APART long weigh(T, U = 0) {
    return sink = 100 * sizeof(T) + sizeof(U);
}
template <class T> APART long only(T) {
    return sink = 9;
}
template <class T, class U> APART long only(T, U) {
    return sink = 10;
}

APART std::string label(long number) {
    return std::string(40, 'x') + std::to_string(number);
}

extern "C" APART long c_linkage(long number) {
    return sink = number + 11;
}

APART long serve(int count, char) {
    struct Local {
        APART static long run(long number) {
            return sink = number + 12;
        }
    };
    auto charge = [count](long price, int tax) APART { return sink = price * count + tax; };
    auto generic = [](auto value) APART { return sink = (long)value + 13; };
    Till till;
    till.ring(charge(2, 3) + generic(1L) + generic('c') + Local::run(count) + weigh(charge) + weigh(generic) +
              weigh(till, 1L));
    return till.sum;
}

struct First {
    virtual ~First() {
        sink = 14;
    }
};
struct Second {
    virtual long visit(const char *, int) const = 0;
    virtual ~Second() {
        sink = 15;
    }
};
struct Both : First, Second {
    FRAME long visit(const char *text, int at) const override {
        return sink = (unsigned char)text[at];
    }
};
} // namespace shop

APART static long cloned(long unused, long *number) {
    if (__builtin_expect(*number < 0, 0))
        throw std::runtime_error(std::to_string(unused));
    return sink = *number + 16;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the throw only gives a function a cold part
int main(int count, char **words) {
    using namespace shop;
    Vec vec{count};
    vec *= 2;
    long sum =
        (vec * 3)->x + (vec < Vec{1}) + (vec == Vec{2}) + vec(1L) + vec[1L] + (vec, 1L) + (long)(unsigned long)vec;
    sum += !(Vec::Callback)vec + !(Vec::Member)vec + (vec << 'c') + (vec << words) + 5_cents + serve(count, 'c') +
           c_linkage(count);
    sum += only("one") + only("two", words[0]) + weigh(words, 'c') + cloned(1, &sum);

    std::map<std::string, std::vector<std::unique_ptr<Second>>> shelves;
    for (int i = 0; i < 40; i++)
        shelves[label(i % 3)].push_back(std::make_unique<Both>());
    std::vector<long> numbers;
    std::function<void(const Second &)> visit = [&](const Second &each) {
        numbers.push_back(each.visit("abc", count));
    };
    for (auto &shelf : shelves)
        for (auto &each : shelf.second)
            visit(*static_cast<Second *>(keep(each.get())));
    std::sort(numbers.begin(), numbers.end(), [](long a, long b) { return a > b; });
    sink = sum + numbers[0];
}
