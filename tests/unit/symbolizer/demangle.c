#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbolizer/demangle.h"
#include "tests/unit/testing.h"

static void check(const char *symbol, const char *expected) {
    char *name = lp_readable_name(symbol);
    assert_string_equal(name, expected);
    free(name);
}

TEST(drops_versions_and_clone_suffixes) {
    check("memcpy@@GLIBC_2.14", "memcpy");
    check("parse.constprop.0.isra.12.cold", "parse");
    check("parse.part.0.lto_priv.1", "parse");
    check("parse.llvm.1234567890", "parse");
    check("_ZN4shop5serveEi.cold.1", "shop::serve");
}

TEST(keeps_what_only_looks_like_a_suffix) {
    check("runtime.init.0", "runtime.init.0");
    check("mime.part", "mime.part");
    check(".cold", ".cold");
    check("_Zebra", "_Zebra");
    check("_Reset", "_Reset");
    check("", "");
}

TEST(cpp_has_no_parameters_or_return_type) {
    check("_ZNKSt6vectorIiSaIiEE4sizeEv", "std::vector<int, std::allocator<int> >::size");
    check("_ZSt3maxIiERKT_S2_S2_", "std::max<int>");
    check("_Znwm", "operator new");
}

TEST(rust_has_no_hash) {
    check("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.42", "core::ptr::drop_in_place<u8>");
    check("_RNvNtCs1234_5words5tally5count", "words::tally::count");
}

TEST(rust_outside_ascii) {
    check("_ZN3uni13gr$uf6$$udf$e8$u20bb7$17h0123456789abcdefE", "uni::größe::𠮷");
    check("_ZN43_$LT$uni..$ud1$u$u20$as$u20$core..Debug$GT$3fmt17h0123456789abcdefE", "<uni::Ñu as core::Debug>::fmt");
}

TEST(a_thunk_has_no_parameters) {
    check("_ZThn8_NK4Both5visitEPFviEi", "non-virtual thunk to Both::visit");
}

TEST(fortran_modules) {
    check("__solver_MOD_relax.part.0", "solver::relax");
    check("__solver.impl_MOD_step", "solver.impl::step");
    check("__UNIQUE_MOD_INFO", "__UNIQUE_MOD_INFO");
    check("__solver_MOD_", "__solver_MOD_");
}

TEST(openmp_regions) {
    check("_ZN3sim9integrateEi._omp_fn.12.cold", "sim::integrate::{omp_region#12}");
    check("__solver_MOD_relax._omp_cpyfn.1", "solver::relax::{omp_copy#1}");
    check(".omp_outlined..3", "{omp_region#3}");
    check(".omp_task_entry.", "{omp_task}");
    check("_ZN3sim9integrateEi.omp_outlined", "sim::integrate::{omp_region}");
    check("main.omp_outlined.omp.reduction.reduction_func", "main::{omp_region}::{omp_reduction}");
}

TEST(long_names_are_demangled) {
    char word[3001] = {0};
    memset(word, 'x', sizeof word - 1);
    char *symbol = lp_format("_Z3000%sv", word);
    check(symbol, word);
    free(symbol);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drops_versions_and_clone_suffixes),
        cmocka_unit_test(keeps_what_only_looks_like_a_suffix),
        cmocka_unit_test(cpp_has_no_parameters_or_return_type),
        cmocka_unit_test(rust_has_no_hash),
        cmocka_unit_test(rust_outside_ascii),
        cmocka_unit_test(a_thunk_has_no_parameters),
        cmocka_unit_test(fortran_modules),
        cmocka_unit_test(openmp_regions),
        cmocka_unit_test(long_names_are_demangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
