// Four cases in one process. GROWTH in the environment makes one allocate more.
#include <gtest/gtest.h>

#include <memory>
#include <thread>

#include "testing.h"

TEST(Words, Clean) {
    EXPECT_NE(keep(std::make_unique<int>(1).get()), nullptr);
}

TEST(Words, Leaky) {
    keep(new char[40]);
}

TEST(Words, LeakyInThread) {
    std::thread([] { keep(new char[24]); }).join();
}

TEST(Words, Growing) {
    for (int i = 0; i < (getenv("GROWTH") ? 110 : 100); i++)
        free(keep(malloc(8)));
}
