#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbolizer/elf_file.h"
#include "symbolizer/symbolizer.h"
#include "tests/unit/testing.h"

static const struct lp_symbol_options OPTIONS;

static struct lp_binary *open_binary(int fd, const char *path) {
    struct lp_binary *binary;
    assert_null(lp_binary_create(fd, path, &OPTIONS, &binary));
    return binary;
}

static const char *name_at(struct lp_binary *binary, const void *code) {
    Dl_info info;
    struct link_map *module;
    assert_true(dladdr1(code, &info, (void **)&module, RTLD_DL_LINKMAP));
    struct lp_symbols symbols = lp_binary_symbolize(binary, (uintptr_t)code - module->l_addr);
    return symbols.items[symbols.count - 1].function;
}

static int copy_of_self(void) {
    int fd = memfd_create("copy", 0), source = open("/proc/self/exe", O_RDONLY);
    while (sendfile(fd, source, NULL, 1 << 20) > 0)
        continue;
    close(source);
    return fd;
}

static void check_names_are_lost(struct lp_binary *binary) {
    assert_non_null(strstr(name_at(binary, copy_of_self), "copy+0x"));
    assert_non_null(strstr(lp_binary_trouble(binary), "changed while in use"));
}

TEST(truncated_before_the_first_look_up) {
    int fd = copy_of_self();
    struct lp_binary *binary = open_binary(fd, "copy");
    assert_int_equal(ftruncate(fd, 0), 0);
    check_names_are_lost(binary);
    lp_binary_destroy(binary);
    close(fd);
}

/* Another build, of the same size and layout, written too soon for the file's time to show it. */
TEST(overwritten_before_the_first_look_up) {
    int fd = copy_of_self();
    struct lp_binary *binary = open_binary(fd, "copy");
    struct lp_elf_facts facts;
    struct stat status;
    assert_true(lp_elf_read_facts(fd, &facts) && facts.build_id.size > 0);
    assert_int_equal(fstat(fd, &status), 0);
    uint8_t *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ++*(uint8_t *)memmem(bytes, (size_t)status.st_size, facts.build_id.bytes, facts.build_id.size);
    munmap(bytes, (size_t)status.st_size);
    assert_int_equal(futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim}), 0);
    check_names_are_lost(binary);
    lp_binary_destroy(binary);
    close(fd);
}

TEST(touched_then_truncated_after_the_first_look_up) {
    int fd = copy_of_self();
    struct lp_binary *binary = open_binary(fd, "copy");
    assert_int_equal(futimens(fd, (struct timespec[]){{1}, {1}}), 0);
    assert_string_equal(name_at(binary, copy_of_self), "copy_of_self");
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_string_equal(name_at(binary, lp_binary_symbolize), "lp_binary_symbolize");
    assert_null(lp_binary_trouble(binary));
    lp_binary_destroy(binary);
    close(fd);
}

TEST(the_vdso) {
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *function = vdso ? dlsym(vdso, "__vdso_clock_getres") : NULL;
    if (!function)
        skip();
    int fd = lp_elf_open_vdso();
    struct lp_binary *binary = open_binary(fd, "[vdso]");
    close(fd);
    assert_string_equal(name_at(binary, function), "clock_getres");
    assert_null(lp_binary_trouble(binary));
    lp_binary_destroy(binary);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(truncated_before_the_first_look_up),
        cmocka_unit_test(overwritten_before_the_first_look_up),
        cmocka_unit_test(touched_then_truncated_after_the_first_look_up),
        cmocka_unit_test(the_vdso),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
