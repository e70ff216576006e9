#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "symbolizer/elf_file.h"
#include "symbolizer/linux/elf_image.h"
#include "tests/unit/testing.h"

/* Closes `fd`. */
static struct lp_elf_facts facts_of(int fd) {
    struct lp_elf_facts facts;
    assert_int_equal(lseek(fd, 3, SEEK_SET), 3);
    assert_true(lp_elf_read_facts(fd, &facts));
    assert_int_equal(lseek(fd, 0, SEEK_CUR), 3);
    assert_int_equal(close(fd), 0);
    return facts;
}

TEST(a_program) {
    struct lp_elf_facts facts = facts_of(open("/proc/self/exe", O_RDONLY));
    assert_true(facts.is_64_bit && facts.is_native && facts.has_interpreter && !facts.has_soname);
}

TEST(the_loader) {
    Dl_info loader;
    assert_true(dladdr((void *)getauxval(AT_BASE), &loader));
    struct lp_elf_facts facts = facts_of(open(loader.dli_fname, O_RDONLY));
    assert_true(facts.is_native && !facts.has_interpreter && facts.has_soname && facts.build_id.size > 0);
}

TEST(a_32_bit_program) {
    Elf32_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                         .e_type = ET_EXEC,
                         .e_machine = EM_386};
    struct lp_elf_facts facts = facts_of(lp_open_bytes(&header, sizeof header));
    assert_true(!facts.is_64_bit && !facts.is_native && facts.build_id.size == 0);
}

TEST(a_script) {
    struct lp_elf_facts facts;
    int fd = lp_open_bytes("#!/bin/sh\n", 10);
    assert_false(lp_elf_read_facts(fd, &facts));
    close(fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program),
        cmocka_unit_test(the_loader),
        cmocka_unit_test(a_32_bit_program),
        cmocka_unit_test(a_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
