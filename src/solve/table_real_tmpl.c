/* The CPU's table, compiled for each precision and each instruction set. */
#include "solve/heat/window.h"
#include "solve/sparse/multiply.h"
#if SPATE_DOUBLE
#include "solve/knn/build.h"
#endif

static void copy(spate_solver *solver, void *to, const void *from, size_t size, bool waits)
{
    memcpy(to, from, size);
}

static void zero(spate_solver *solver, void *data, size_t size)
{
    memset(data, 0, size);
}

#include "solve/table.h"
