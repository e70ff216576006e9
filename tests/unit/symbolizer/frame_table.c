/* Unwinds the test's own stack, and compares it with what backtrace() finds. */
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "dwarf_registers.h"
#include "odd_frames.h"
#include "symbolizer/cpu.h"
#include "symbolizer/linux/elf_image.h"
#include "tests/unit/testing.h"

enum {
    MOST_FRAMES = 64
};

/* The latest walk. Its first frame is the caller of walk(). */
static struct {
    uint64_t ours[MOST_FRAMES];
    void *theirs[MOST_FRAMES];
    size_t our_count, their_count, exact_count;
    enum lp_frame_step ending;
} last;

__attribute__((no_sanitize("address"))) static bool read_word(void *context, uint64_t address, uint64_t *ret) {
    (void)context;
    *ret = address ? *(const uint64_t *)address : 0;
    return address;
}

static enum lp_frame_step step(struct lp_frame_registers *registers) {
    Dl_info info;
    struct link_map *module;
    if (!dladdr1((void *)registers->pc, &info, (void **)&module, RTLD_DL_LINKMAP) || strstr(module->l_name, "vdso"))
        return lp_frame_table_step(NULL, 0, &(struct lp_frame_memory){read_word}, registers);
    int fd = open(*module->l_name ? module->l_name : "/proc/self/exe", O_RDONLY);
    struct lp_frame_table *table = lp_frame_table_create(fd);
    close(fd);
    assert_non_null(table);
    enum lp_frame_step result =
        lp_frame_table_step(table, module->l_addr, &(struct lp_frame_memory){read_word}, registers);
    lp_frame_table_destroy(table);
    return result;
}

__attribute__((noinline)) static void walk(void) {
    memset(&last, 0, sizeof last);
    last.their_count = (size_t)backtrace(last.theirs, MOST_FRAMES);
    ucontext_t context;
    getcontext(&context);
    struct lp_frame_registers registers = registers_from(&context);
    while ((last.ending = step(&registers)) == LP_FRAME_STEPPED && last.our_count < MOST_FRAMES) {
        last.ours[last.our_count++] = registers.pc;
        last.exact_count += registers.pc_is_exact;
    }
}

/* backtrace() starts with a frame or two that the walk leaves out. */
static void check_walk(void) {
    assert_int_equal(last.ending, LP_FRAME_OUTERMOST);
    assert_in_range(last.their_count - last.our_count, 1, 2);
    assert_memory_equal(last.ours, last.theirs + (last.their_count - last.our_count), last.our_count * sizeof(void *));
}

TEST(plain_frames) {
    walk();
    check_walk();
    assert_int_equal(last.exact_count, 0);
}

TEST(cfa_in_a_register_that_inner_frames_leave_alone) {
    call_with_cfa_in_kept_register(walk);
    check_walk();
}

TEST(realigned_stack) {
    call_with_realigned_stack(walk);
    check_walk();
}

static void on_signal(int number) {
    (void)number;
    walk();
}

TEST(signal_frame) {
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    check_walk();
    assert_int_equal(last.exact_count, 1);
}

/* backtrace() stops at such a frame, so the outer frames are compared with an earlier walk. */
TEST(debug_frame) {
    walk();
    size_t depth = last.our_count;
    call_with_only_debug_frame(walk);
    assert_int_equal(last.ending, LP_FRAME_OUTERMOST);
    assert_int_equal(last.our_count, depth + 1);
}

static struct lp_frame_registers interrupted_at(const void *code, const uint64_t *stack) {
    struct lp_frame_registers registers = {.pc = (uintptr_t)code, .pc_is_exact = true};
    registers.known = (UINT64_C(1) << lp_cpu.program_counter) - 1;
    registers.values[lp_cpu.stack_pointer] = (uintptr_t)stack;
    return registers;
}

TEST(plt_entry) {
    const uint64_t stack[] = {0x1111, 0x2222};
    const char *places[] = {like_plt_entry, like_plt_entry_after_push};
    for (size_t i = 0; i < 2; i++) {
        struct lp_frame_registers registers = interrupted_at(places[i], stack);
        assert_int_equal(step(&registers), LP_FRAME_STEPPED);
        assert_int_equal(registers.pc, stack[i]);
        assert_int_equal(registers.values[lp_cpu.stack_pointer], (uintptr_t)&stack[i + 1]);
        assert_int_equal(registers.known, lp_cpu.kept_registers | UINT64_C(1) << lp_cpu.stack_pointer |
                                              UINT64_C(1) << LP_DWARF_RETURN_ADDRESS);
    }
}

TEST(stuck_without_a_rule_a_word_or_a_register) {
    const uint64_t stack[] = {0x1111};
    struct lp_frame_registers cases[] = {interrupted_at(&last, stack), interrupted_at(like_plt_entry, NULL),
                                         interrupted_at(like_plt_entry, stack)};
    cases[2].known = 0;
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        uint64_t pc = cases[i].pc;
        assert_int_equal(step(&cases[i]), LP_FRAME_STUCK);
        assert_int_equal(cases[i].pc, pc);
    }
}

static bool read_junk(void *context, uint64_t address, uint64_t *ret) {
    (void)context;
    *ret = address * 3;
    return true;
}

/* Returns how many of the file's addresses could be unwound. */
static size_t try_addresses(int fd, struct lp_range code) {
    struct lp_frame_table *table = lp_frame_table_create(fd);
    size_t stepped = 0;
    for (uint64_t pc = code.start; table && pc < code.end; pc += (code.end - code.start) / 500) {
        struct lp_frame_registers registers = {.pc = pc, .known = UINT32_MAX, .values = {[0 ... 31] = 0x1000}};
        stepped += lp_frame_table_step(table, 0, &(struct lp_frame_memory){read_junk}, &registers) == LP_FRAME_STEPPED;
    }
    lp_frame_table_destroy(table);
    return stepped;
}

TEST(damage_costs_only_frames) {
    struct lp_elf *self = lp_elf_open("/proc/self/exe");
    size_t size = (size_t)self->status.st_size;
    char *bytes = test_malloc(size);
    assert_int_equal(pread(self->fd, bytes, size, 0), size);
    int fd = lp_open_bytes(bytes, size);
    GElf_Shdr parts[2];
    assert_true(lp_elf_find_section(self, ".eh_frame", &parts[0]) &&
                lp_elf_find_section(self, ".eh_frame_hdr", &parts[1]));
    size_t stepped = 0;
    for (unsigned round = 0; round < 300; round++) {
        unsigned seed = round;
        const GElf_Shdr *part = &parts[round % 2];
        for (int i = 0; i < 8; i++) {
            uint64_t offset = (uint64_t)rand_r(&seed) % (round % 3 ? part->sh_size : 48);
            assert_int_equal(pwrite(fd, &(char){(char)rand_r(&seed)}, 1, (off_t)(part->sh_offset + offset)), 1);
        }
        stepped += try_addresses(fd, lp_elf_code_range(self));
        assert_int_equal(pwrite(fd, bytes + part->sh_offset, part->sh_size, (off_t)part->sh_offset), part->sh_size);
    }
    assert_true(stepped > 0);
    close(fd);
    test_free(bytes);
    lp_elf_destroy(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_frames),
        cmocka_unit_test(cfa_in_a_register_that_inner_frames_leave_alone),
        cmocka_unit_test(realigned_stack),
        cmocka_unit_test(signal_frame),
        cmocka_unit_test(debug_frame),
        cmocka_unit_test(plt_entry),
        cmocka_unit_test(stuck_without_a_rule_a_word_or_a_register),
        cmocka_unit_test(damage_costs_only_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
