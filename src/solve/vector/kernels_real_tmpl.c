#include "solve/loops.h"

#define CG_INTERVAL 1

static void copy(spate_solver *solver, void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}

#include "solve/vector/kernels.h"
