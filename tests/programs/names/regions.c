// OpenMP regions, in C and in C++. integrate makes 600 allocations on two threads; in elsewhere, only a worker makes
// one.
#include <omp.h>

#include "testing.h"

#ifdef __cplusplus
namespace sim {
#endif

FRAME double integrate(int count) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2) // REGION
    for (int i = 0; i < count; i++) {
        free(keep(malloc(64)));
        sum += i;
    }
    return sum;
}

FRAME void elsewhere(int size) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        free(keep(malloc(size)));
}

#ifdef __cplusplus
}
using namespace sim;
#endif

int main(void) {
    CHECK(integrate(600) > 0);
    elsewhere(72);
}
