// Blocks that go away with their pool, which gets its memory from new. Only the functions named kept_* leave any.
#define TBB_PREVIEW_MEMORY_POOL 1
#include <oneapi/tbb/memory_pool.h>

#include "frames.h"

using Pool = tbb::memory_pool<std::allocator<char>>;

static Pool *volatile lasting;
static void *volatile survivor;

FRAME static void recycled(Pool &pool) {
    for (int i = 0; i < 100; i++)
        keep(pool.malloc(100));
    pool.recycle();
}

FRAME static void destroyed() {
    Pool pool;
    keep(pool.realloc(pool.malloc(10), 5000));
}

FRAME static void kept_in_pool(Pool &pool) {
    survivor = pool.malloc(300);
}

// NOLINTNEXTLINE(bugprone-exception-escape): an exception fails the test, as it should
int main() {
    lasting = new Pool;
    recycled(*lasting);
    kept_in_pool(*lasting);
    destroyed();
}
