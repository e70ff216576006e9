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

static void check_files(const char *function, const char *const *files, enum lp_role role) {
    for (; *files; files++)
        if (lp_role_of(function, *files, "/bin/app") != role)
            fail_msg("%s in %s", function, *files);
}

TEST(the_standard_library_is_told_at_any_path) {
    /* With -g1, an inlined function has no namespace. */
    check_files(
        "push_back",
        (const char *[]){"/usr/lib/gcc/x86_64-pc-linux-gnu/13/include/g++-v13/bits/stl_vector.h",
                         "/env/lib/gcc/x86_64-conda-linux-gnu/14.2.0/include/c++/bits/vector.tcc",
                         "/env/x86_64-conda-linux-gnu/include/c++/12.3.0/ext/new_allocator.h",
                         "/usr/lib/llvm-14/bin/../include/c++/v1/__memory/allocator.h",
                         "C:/Program Files/Microsoft Visual Studio/2022/BuildTools/VC/Tools/MSVC/14.38/include/vector",
                         "c:\\buildtools\\vc\\tools\\msvc\\14.29\\include\\xmemory",
                         "/usr/include/x86_64-linux-gnu/bits/stdio2.h", NULL},
        LP_ROLE_STANDARD);
    check_files("std::vector<int>::push_back",
                (const char *[]){"/xwin/crt/include/vector", "/xwin/crt/include/__msvc_string_view.hpp",
                                 "third_party/libc++/src/include/__vector/vector.h", "/opt/stl/bits/stl_vector.h",
                                 NULL},
                LP_ROLE_STANDARD);
}

TEST(own_code_is_not_taken_for_a_library) {
    check_files("std::hash<Key>::operator()", (const char *[]){"/src/key.h", "/__w/app/app/src/debug/key.h", NULL},
                LP_ROLE_PROGRAM);
    check_files("widgets::add",
                (const char *[]){"/src/include/c++/widgets.hpp", "/src/bits/widgets.h", "/src/library/books/src/lib.rs",
                                 "/src/boost/container/widgets.hpp", "/src/absl/strings/widgets.h",
                                 "/src/QtCore/qlist.h", "/src/glib/gwidgets.c", NULL},
                LP_ROLE_PROGRAM);
    check_files("boost::container::hash_value", (const char *[]){"/src/key.hpp", NULL}, LP_ROLE_PROGRAM);
    check_names((const char *[]){"core::Engine::run", "alloc::Pool::grow", "g_string_of_user", "QStringCache::add",
                                 "Queue<int>::push", "booster::container::add",
                                 "<app::Key as core::clone::Clone>::clone",
                                 "<&mut app::Key as core::fmt::Write>::write_str", "<T as app::Shout>::shout",
                                 "<alloc::string::String as app::Shout>::shout", "<app::Key>::new", "<", NULL},
                LP_ROLE_PROGRAM);
}

TEST(rust_is_told_without_files) {
    check_names((const char *[]){"<T as alloc::string::ToString>::to_string", "<&mut W as core::fmt::Write>::write_str",
                                 "<[u8] as alloc::borrow::ToOwned>::to_owned", "<alloc::vec::Vec<app::Key>>::push",
                                 "<hashbrown::map::HashMap<K,V,S> as core::clone::Clone>::clone",
                                 "<u8 as <[_]>::to_vec_in::ConvertVec>::to_vec::<alloc::alloc::Global>", NULL},
                LP_ROLE_STANDARD);
}

TEST(only_the_containers_of_a_library_are_containers) {
    assert_int_equal(lp_role_of("QString::arg", "", "/usr/lib/libQt6Core.so.6"), LP_ROLE_CONTAINER);
    assert_int_equal(lp_role_of("QObject::QObject", "", "/usr/lib/libQt6Core.so.6"), LP_ROLE_LIBRARY);
    assert_int_equal(lp_role_of("realloc_arrays", "../../../glib/ghash.c", "/lib/libglib-2.0.so.0"), LP_ROLE_CONTAINER);
    assert_int_equal(lp_role_of("g_source_new", "../../../glib/gmain.c", "/lib/libglib-2.0.so.0"), LP_ROLE_LIBRARY);
    assert_int_equal(lp_role_of("boost::asio::post", "/usr/include/boost/asio/post.hpp", "app"), LP_ROLE_LIBRARY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrappers_are_told_from_sites),
        cmocka_unit_test(the_standard_library_is_told_by_name_file_or_module),
        cmocka_unit_test(the_standard_library_is_told_at_any_path),
        cmocka_unit_test(own_code_is_not_taken_for_a_library),
        cmocka_unit_test(rust_is_told_without_files),
        cmocka_unit_test(only_the_containers_of_a_library_are_containers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
