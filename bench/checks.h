/* A benchmark of the library stops at the first failure. */
#ifndef SPATE_BENCH_CHECKS_H
#define SPATE_BENCH_CHECKS_H

#include <spate/core.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static spate_error error;

static inline void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "bench: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static inline void check(spate_status status)
{
    require(status == SPATE_OK, error.message);
}

#endif
