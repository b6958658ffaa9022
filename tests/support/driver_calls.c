/* The program's own symbols come before the driver's, so Spate's CUDA module calls these. */
#include "support/driver_calls.h"

#include <dlfcn.h>
#include <stddef.h>

/* The start of CUDA_MEMCPY2D, which describes the source and then the destination. */
typedef struct copy_end {
    size_t x, y;
    int memory_type;
    void *host, *device, *array;
    size_t pitch;
} copy_end;

static driver_calls counts;

driver_calls take_driver_calls(void)
{
    return (driver_calls){__atomic_exchange_n(&counts.transfers, 0, __ATOMIC_RELAXED),
                          __atomic_exchange_n(&counts.waits, 0, __ATOMIC_RELAXED)};
}

#define COUNT(count, amount, function, parameters, ...)                                    \
    __attribute__((visibility("default"))) int function parameters;                        \
    int function parameters                                                                \
    {                                                                                      \
        __typeof__(function) *real;                                                        \
        *(void **)&real = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), __func__); \
        __atomic_fetch_add(&counts.count, amount, __ATOMIC_RELAXED);                       \
        return real(__VA_ARGS__);                                                          \
    }

COUNT(transfers, ends[0].memory_type != ends[1].memory_type, cuMemcpy2DAsync_v2,
      (const copy_end *ends, void *stream), ends, stream)
COUNT(waits, 1, cuStreamSynchronize, (void *stream), stream)
COUNT(waits, 1, cuEventSynchronize, (void *event), event)
