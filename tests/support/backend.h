/* Every suite runs once for each backend, which SPATE_TEST_BACKEND names. Suites called cuda_* are
 * left out of the CPU's run. */
#ifndef SPATE_TESTS_BACKEND_H
#define SPATE_TESTS_BACKEND_H

#include <criterion/criterion.h>
#include <spate/spate.h>

#include "core/common.h"

/* The sanitizers make kernels tens of times slower. A test that is long only for accuracy's sake is
 * disabled under them, since shorter ones take the same paths. */
#ifdef __SANITIZE_ADDRESS__
#define SANITIZED true
#else
#define SANITIZED false
#endif

/* For a call whose last argument is `&error`. */
#define assert_ok(call)                                    \
    do {                                                   \
        spate_error error = {0};                           \
        cr_assert_eq(call, SPATE_OK, "%s", error.message); \
    } while (0)

#define assert_fails(call, expected, words)                                               \
    do {                                                                                  \
        spate_error error = {0};                                                          \
        cr_assert_eq(call, expected, "%s", error.message);                                \
        cr_assert_eq(error.status, expected);                                             \
        cr_assert(strstr(error.message, words), "'%s' lacks '%s'", error.message, words); \
    } while (0)

spate_backend test_backend(void);

spate_context_params test_params(void);
spate_context *open_context(spate_context_params params);

/* The two sets of kernels of the backend under test. */
#define TEST_VARIANTS 2
spate_context *open_variant(int variant);

/* The portable C kernels on one thread, which all others must agree with. */
spate_context *open_reference(void);

#endif
