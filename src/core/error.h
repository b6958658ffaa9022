#ifndef SPATE_CORE_ERROR_H
#define SPATE_CORE_ERROR_H

#include <spate/core.h>

#include "core/common.h"

SPATE_EXTERN void spate_error_set(spate_error *error, spate_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills the error, if there is one, and gives the status. */
#define SPATE_FAIL(error, status, ...) (spate_error_set(error, status, __VA_ARGS__), (status))

#define SPATE_TRY(call)                    \
    do {                                   \
        const spate_status tried = (call); \
        if (tried != SPATE_OK)             \
            return tried;                  \
    } while (0)

/* Returns SPATE_ERROR_ARGUMENT with the message unless the rule holds. */
#define SPATE_REQUIRE(rule, error, ...)                                  \
    do {                                                                 \
        if (!(rule))                                                     \
            return SPATE_FAIL(error, SPATE_ERROR_ARGUMENT, __VA_ARGS__); \
    } while (0)

#endif
