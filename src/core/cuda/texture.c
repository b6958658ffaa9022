/* Texture objects, kept from call to call because frames come round again from a pool.
 *
 * An object holds only an address and a layout, so it is still right if the memory was freed and
 * something else of that layout took its place. */
#include "core/cuda/device.h"

static bool can_bind(const spate_cuda *cuda, const spate_plane *plane, size_t texels)
{
    return texels > 0 && texels <= (size_t)cuda->texture_max_width &&
           plane->rows <= cuda->texture_max_height && plane->stride > 0 &&
           plane->stride <= cuda->texture_max_pitch &&
           plane->stride % cuda->texture_pitch_alignment == 0 &&
           (uintptr_t)plane->data % (uintptr_t)cuda->texture_alignment == 0;
}

static bool same_layout(const CUDA_RESOURCE_DESC *a, const CUDA_RESOURCE_DESC *b)
{
    return a->res.pitch2D.devPtr == b->res.pitch2D.devPtr &&
           a->res.pitch2D.numChannels == b->res.pitch2D.numChannels &&
           a->res.pitch2D.width == b->res.pitch2D.width &&
           a->res.pitch2D.height == b->res.pitch2D.height &&
           a->res.pitch2D.pitchInBytes == b->res.pitch2D.pitchInBytes;
}

CUtexObject spate_cuda_texture_for(spate_context *context, const spate_plane *plane,
                                   int texel_words)
{
    spate_cuda *cuda = context->cuda;
    const size_t texels = plane->row_bytes / (sizeof(uint32_t) * (size_t)texel_words);
    if (!can_bind(cuda, plane, texels))
        return 0;

    const CUDA_RESOURCE_DESC resource = {
        .resType = CU_RESOURCE_TYPE_PITCH2D,
        .res.pitch2D.devPtr = (CUdeviceptr)plane->data,
        .res.pitch2D.format = CU_AD_FORMAT_UNSIGNED_INT32,
        .res.pitch2D.numChannels = (unsigned)texel_words,
        .res.pitch2D.width = texels,
        .res.pitch2D.height = (size_t)plane->rows,
        .res.pitch2D.pitchInBytes = (size_t)plane->stride,
    };
    for (int i = 0; i < SPATE_CUDA_TEXTURES; i++)
        if (cuda->textures[i].object && same_layout(&cuda->textures[i].resource, &resource))
            return cuda->textures[i].object;

    spate_cuda_texture *oldest = &cuda->textures[cuda->next_texture];
    cuda->next_texture = (cuda->next_texture + 1) % SPATE_CUDA_TEXTURES;
    if (oldest->object) {
        cuStreamSynchronize(cuda->compute);
        cuTexObjectDestroy(oldest->object);
    }
    const CUDA_TEXTURE_DESC sampling = {
        .addressMode = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP},
        .filterMode = CU_TR_FILTER_MODE_POINT,
        .flags = CU_TRSF_READ_AS_INTEGER,
    };
    oldest->resource = resource;
    if (cuTexObjectCreate(&oldest->object, &resource, &sampling, NULL) != CUDA_SUCCESS)
        oldest->object = 0;
    return oldest->object;
}

void spate_cuda_textures_close(spate_cuda *cuda)
{
    for (int i = 0; i < SPATE_CUDA_TEXTURES; i++)
        if (cuda->textures[i].object)
            cuTexObjectDestroy(cuda->textures[i].object);
}
