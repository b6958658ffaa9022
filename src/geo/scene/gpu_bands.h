/* Reads a scene with its JPEG 2000 bands decoded on the GPU, where they stay. */
#ifndef SPATE_GEO_SCENE_GPU_BANDS_H
#define SPATE_GEO_SCENE_GPU_BANDS_H

#include <spate/geo.h>

/* The samples that a GPU could decode, or 0 without nvJPEG2000. It starts no GPU. */
SPATE_API double spate_private_scene_gpu_samples(const spate_scene *scene);

/* One thread's decoders. */
typedef struct spate_gpu_bands spate_gpu_bands;

/* Returns NULL if it would decode no band. Free it before the scene and the context. */
SPATE_API spate_gpu_bands *spate_private_gpu_bands_new(spate_scene *scene, spate_context *context);
SPATE_API void spate_private_gpu_bands_free(spate_gpu_bands *self);

/* As spate_scene_read(), but some bands may be in device memory. `gpu` may be NULL. */
SPATE_API spate_status spate_private_scene_read(spate_scene *scene, spate_gpu_bands *gpu,
                                                int number, void *memory, spate_bands *bands,
                                                spate_error *error);

#endif
