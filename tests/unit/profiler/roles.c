#include "profiler/analysis/roles.h"
#include "tests/unit/testing.h"

static void check_names(const char *const *names, enum lp_role role) {
    for (; *names; names++)
        if (lp_role_of(*names, "", "/bin/app") != role)
            fail_msg("%s", *names);
}

TEST(wrappers_are_told_from_sites) {
    check_names((const char *[]){"operator new", "operator new[]", "xmalloc", "jv_mem_alloc", "sqlite3Malloc",
                                 "g_malloc0", "_PyMem_RawRealloc", "Perl_safesysmalloc", "luaM_malloc_", "zmalloc",
                                 "CRYPTO_zalloc", "__rust_alloc", "pool<std::pair<a::b, c>>::allocate", NULL},
                LP_ROLE_WRAPPER);
    check_names((const char *[]){"alloc_node", "item_alloc", "vec_alloc", "TextureAlloc", "ctx_alloc", "clone",
                                 "slang_start", "test_malloc_failure", "parser::new_token", "mallocator::parse",
                                 "vector<malloc>::grow", NULL},
                LP_ROLE_PROGRAM);
}

TEST(the_standard_library_is_told_by_name_file_or_module) {
    check_names((const char *[]){"std::vector<int>::push_back", "alloc::raw_vec::finish_grow", NULL}, LP_ROLE_STANDARD);
    assert_int_equal(lp_role_of("push_back", "/usr/include/c++/12/bits/stl_vector.h", "app"), LP_ROLE_STANDARD);
    assert_int_equal(lp_role_of("fopen", "", "/lib/libc.so.6"), LP_ROLE_STANDARD);
    assert_int_equal(lp_role_of("core::Engine::run", "/src/engine.cpp", "app"), LP_ROLE_PROGRAM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrappers_are_told_from_sites),
        cmocka_unit_test(the_standard_library_is_told_by_name_file_or_module),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
