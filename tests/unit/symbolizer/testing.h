/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Declares a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))
