#include <sys/auxv.h>

#include "agent/zones.h"

#define SIXTEEN "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
#define EACH_VECTOR ".irp n, " SIXTEEN ", 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n\t"

/* `move` is str or ldr. The predicates lie behind the vectors, which are eight times as long. */
#define MOVE_SCALABLE(move, bytes)                                                                                     \
    __asm__ volatile(".arch_extension sve\n\t" EACH_VECTOR move " z\\n, [%0, \\n, mul vl]\n\t.endr\n\t"                \
                     ".irp n, " SIXTEEN "\n\t" move " p\\n, [%1, \\n, mul vl]\n\t.endr"                                \
                     :                                                                                                 \
                     : "r"(bytes), "r"((bytes) + (size_t)32 * 256)                                                     \
                     : "memory")
#define MOVE_FIXED(move, bytes)                                                                                        \
    __asm__ volatile(".arch_extension simd\n\t" EACH_VECTOR move " q\\n, [%0, \\n * 16]\n\t.endr"                      \
                     :                                                                                                 \
                     : "r"(bytes)                                                                                      \
                     : "memory")

static bool has_sve;
bool lp_has_streaming_mode;

void lp_vectors_prepare(void) {
    has_sve = getauxval(AT_HWCAP) & HWCAP_SVE;
    lp_has_streaming_mode = getauxval(AT_HWCAP2) >> 23 & 1; /* HWCAP2_SME */
}

void lp_vectors_save(struct lp_vector_state *state) {
    __asm__ volatile("mrs %0, s3_3_c4_c4_1" : "=r"(state->status)); /* fpsr */
    if (has_sve)
        MOVE_SCALABLE("str", state->bytes);
    else
        MOVE_FIXED("str", state->bytes);
}

void lp_vectors_restore(const struct lp_vector_state *state) {
    if (has_sve)
        MOVE_SCALABLE("ldr", state->bytes);
    else
        MOVE_FIXED("ldr", state->bytes);
    __asm__ volatile("msr s3_3_c4_c4_1, %0" : : "r"(state->status));
}
