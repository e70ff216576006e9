/* A second unit. Nothing calls `discarded`, so --gc-sections leaves its debug data at address 0; and it is large enough
 * to reach from there over all the live code. */
#define TWICE(statement) statement statement
#define SIXTEEN_TIMES(statement) TWICE(TWICE(TWICE(TWICE(statement))))

static volatile int sink;

static inline __attribute__((always_inline)) void discarded_step(int value) {
    sink = sink * 31 + value; /* DISCARDED */
    sink = sink * 37 - value; /* DISCARDED */
    sink = sink * 41 ^ value; /* DISCARDED */
}

void discarded(int value) {
    SIXTEEN_TIMES(SIXTEEN_TIMES(discarded_step(value++);)) /* DISCARDED */
}

static inline int mix(int sum, char letter) {
    return sum * 33 + letter;
}

int checksum(const char *text) {
    int sum = 0;
    while (*text)
        sum = mix(sum, *text++) & 0xffff;
    return sum;
}
