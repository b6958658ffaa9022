/* The part of DLPack's ABI that a consumer reads. https://dmlc.github.io/dlpack has the rest. */
#ifndef SPATE_PYTHON_DLPACK_H
#define SPATE_PYTHON_DLPACK_H

#include <stdint.h>

enum {
    DLPACK_CPU = 1,
    DLPACK_CUDA = 2,
    DLPACK_CUDA_HOST = 3,
    DLPACK_CUDA_MANAGED = 13,
};

enum {
    DLPACK_INT = 0,
    DLPACK_UINT = 1,
    DLPACK_FLOAT = 2,
    DLPACK_BFLOAT = 4,
    DLPACK_COMPLEX = 5,
    DLPACK_BOOL = 6,
};

#define DLPACK_READ_ONLY 1u

typedef struct dlpack_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t axes;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides; /* in samples; no strides means row-major with no padding */
    uint64_t byte_offset;
} dlpack_tensor;

/* A capsule named "dltensor" points at a tensor, and one named "dltensor_versioned" at this. */
typedef struct dlpack_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dlpack_versioned *self);
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

#endif
