/* The CUDA backend's state, shared by the files of the module. */
#ifndef SPATE_CORE_CUDA_DEVICE_H
#define SPATE_CORE_CUDA_DEVICE_H

#include <cuda.h>

#include "core/context.h"

#define SPATE_CUDA_TEXTURES 64

/* Device copies of one call's host planes, and the events that hand them from stream to stream. */
typedef struct spate_cuda_slot {
    spate_buffer staging;
    CUevent uploaded, computed, done;
    uint64_t call; /* the call that `done` marks, or 0 */
} spate_cuda_slot;

typedef struct spate_cuda_texture {
    CUDA_RESOURCE_DESC resource;
    CUtexObject object;
} spate_cuda_texture;

typedef struct spate_cuda {
    CUdevice device;
    CUcontext context;
    bool retains_primary, owns_compute;
    CUstream compute, upload, download;
    int architecture; /* such as 90 */
    int multiprocessors;
    int shared_bytes;    /* the most that a block may ask for */
    bool launches_early; /* see begin_kernel() */

    uint64_t calls;     /* begun so far; the first is number 1 */
    uint64_t completed; /* every call up to this one is known to be complete */
    spate_cuda_slot slots[SPATE_MAX_QUEUE_DEPTH];
    int slot_count;

    /* The call between begin() and end(). It has no slot if all its planes are on the device. */
    spate_cuda_slot *slot;
    spate_plane given[SPATE_MAX_CALL_PLANES], staged[SPATE_MAX_CALL_PLANES];
    int plane_count;

    spate_cuda_texture textures[SPATE_CUDA_TEXTURES];
    int next_texture;
    int texture_alignment, texture_pitch_alignment, texture_max_width, texture_max_height,
        texture_max_pitch;
} spate_cuda;

SPATE_EXTERN spate_status spate_cuda_check(CUresult result, const char *call, spate_error *error);

#define SPATE_CU(call, error) spate_cuda_check(call, #call, error)
#define SPATE_CU_TRY(call, error) SPATE_TRY(SPATE_CU(call, error))

/* transfer.c */
SPATE_EXTERN spate_status spate_cuda_transfer_open(spate_cuda *cuda, int queue_depth,
                                                   spate_error *error);
SPATE_EXTERN void spate_cuda_transfer_close(spate_context *context);
SPATE_EXTERN void spate_cuda_transfer_init_ops(spate_backend_ops *ops);

/* program.c */
SPATE_EXTERN void spate_cuda_program_init_ops(spate_backend_ops *ops);

/* texture.c. Gives a texture whose texels are 1, 2 or 4 words of the plane, or 0 if none binds. */
SPATE_EXTERN CUtexObject spate_cuda_texture_for(spate_context *context, const spate_plane *plane,
                                                int texel_words);
SPATE_EXTERN void spate_cuda_textures_close(spate_cuda *cuda);

/* cuda/pixel/plane.cu. Copies a plane of device memory, or with no `from` fills it. */
SPATE_EXTERN spate_status spate_cuda_move(spate_context *context, const spate_plane *from,
                                          const spate_plane *to, uint32_t pattern,
                                          spate_error *error);

/* cuda/core/probe.cu. Fails as unavailable if the build has no code for the current device. */
SPATE_EXTERN spate_status spate_cuda_check_kernels(spate_context *context, spate_error *error);

#endif
