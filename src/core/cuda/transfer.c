/* Moves a call's host planes to and from the device.
 *
 * Kernels run in order on one stream. With a queue, uploads and downloads have a stream each, and
 * each call in flight has its own staging slot, so three calls can use the three engines at once.
 */
#include "core/cuda/device.h"

enum {
    /* Enough for a texture to bind, and for any vector load. */
    STAGED_PLANE_ALIGNMENT = 512,
    STAGED_PITCH_ALIGNMENT = 64,
};

static bool has_transfer_streams(const spate_cuda *cuda)
{
    return cuda->upload != cuda->compute;
}

static spate_status copy_rows(const spate_plane *src, const spate_plane *dst, CUstream stream,
                              spate_error *error)
{
    const CUDA_MEMCPY2D copy = {
        .srcMemoryType =
            src->memory == SPATE_MEMORY_HOST ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .srcHost = spate_plane_base(src),
        .srcDevice = (CUdeviceptr)spate_plane_base(src),
        .srcPitch = spate_plane_pitch(src),
        .dstMemoryType =
            dst->memory == SPATE_MEMORY_HOST ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .dstHost = spate_plane_base(dst),
        .dstDevice = (CUdeviceptr)spate_plane_base(dst),
        .dstPitch = spate_plane_pitch(dst),
        .WidthInBytes = dst->row_bytes,
        .Height = (size_t)dst->rows,
    };
    return SPATE_CU(cuMemcpy2DAsync(&copy, stream), error);
}

static spate_status hand_over(CUstream from, CUevent event, CUstream to, spate_error *error)
{
    SPATE_CU_TRY(cuEventRecord(event, from), error);
    return SPATE_CU(cuStreamWaitEvent(to, event, 0), error);
}

static spate_status finish_all(spate_cuda *cuda, spate_error *error)
{
    SPATE_CU_TRY(cuStreamSynchronize(cuda->compute), error);
    if (has_transfer_streams(cuda)) {
        SPATE_CU_TRY(cuStreamSynchronize(cuda->upload), error);
        SPATE_CU_TRY(cuStreamSynchronize(cuda->download), error);
    }
    return SPATE_OK;
}

/* A call that stays on the device records no event unless it is marked, to keep launches back to
 * back. Waiting for one without an event waits for the whole queue. */
static spate_status finish_call(spate_cuda *cuda, uint64_t call, spate_error *error)
{
    if (call <= cuda->completed)
        return SPATE_OK;
    bool has_event = false;
    for (const spate_cuda_slot *slot = cuda->slots; slot < cuda->slots + cuda->slot_count; slot++) {
        if (slot->call > cuda->completed && slot->call <= call)
            SPATE_CU_TRY(cuEventSynchronize(slot->done), error);
        has_event |= slot->call == call;
    }
    if (!has_event)
        SPATE_TRY(finish_all(cuda, error));
    cuda->completed = has_event ? call : cuda->calls;
    return SPATE_OK;
}

static spate_status cuda_wait_for(spate_context *context, uint64_t call, spate_error *error)
{
    spate_cuda *cuda = context->cuda;
    if (call <= cuda->completed)
        return SPATE_OK;
    SPATE_CU_TRY(cuCtxPushCurrent(cuda->context), error);
    const spate_status status = finish_call(cuda, call, error);
    cuCtxPopCurrent(NULL);
    return status;
}

static spate_status cuda_wait(spate_context *context, int pending, spate_error *error)
{
    const uint64_t calls = context->cuda->calls;
    return calls > (uint64_t)pending ? cuda_wait_for(context, calls - (uint64_t)pending, error)
                                     : SPATE_OK;
}

static spate_status cuda_wait_for_uploads(spate_context *context, spate_error *error)
{
    SPATE_CU_TRY(cuCtxPushCurrent(context->cuda->context), error);
    const spate_status status = SPATE_CU(cuStreamSynchronize(context->cuda->upload), error);
    cuCtxPopCurrent(NULL);
    return status;
}

/* A kernel that touched a host pointer would take the caller's whole CUDA context down. */
static spate_status check_device_plane(const spate_plane *plane, spate_error *error)
{
    CUdeviceptr reachable = 0;
    const CUresult result = cuPointerGetAttribute(&reachable, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                                  (CUdeviceptr)plane->data);
    SPATE_REQUIRE(result != CUDA_ERROR_INVALID_VALUE, error,
                  "%p is marked as device memory, but the GPU cannot reach it",
                  (void *)plane->data);
    return spate_cuda_check(result, "cuPointerGetAttribute", error);
}

static size_t staged_pitch(const spate_plane *plane)
{
    return spate_align(plane->row_bytes, STAGED_PITCH_ALIGNMENT);
}

static size_t staged_size(const spate_plane *plane)
{
    return spate_align(staged_pitch(plane) * (size_t)plane->rows, STAGED_PLANE_ALIGNMENT);
}

/* A bottom-up plane stays bottom-up, because a 2-D copy cannot flip it. */
static void move_to_staging(spate_plane *plane, uint8_t *staging)
{
    const ptrdiff_t pitch = (ptrdiff_t)staged_pitch(plane);
    const bool bottom_up = plane->stride < 0;
    plane->data = bottom_up ? staging + (plane->rows - 1) * pitch : staging;
    plane->stride = bottom_up ? -pitch : pitch;
    plane->memory = SPATE_MEMORY_DEVICE;
}

/* The first idle slot, so that a deep queue costs memory only when it fills, or else the oldest. */
static spate_cuda_slot *choose_slot(spate_cuda *cuda)
{
    spate_cuda_slot *oldest = cuda->slots;
    for (spate_cuda_slot *slot = cuda->slots; slot < cuda->slots + cuda->slot_count; slot++) {
        if (slot->call <= cuda->completed)
            return slot;
        if (slot->call < oldest->call)
            oldest = slot;
    }
    return oldest;
}

static spate_status upload(spate_context *context, spate_plane *planes, int count,
                           spate_error *error)
{
    spate_cuda *cuda = context->cuda;
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        if (planes[i].memory == SPATE_MEMORY_HOST)
            size += staged_size(&planes[i]);
        else
            SPATE_TRY(check_device_plane(&planes[i], error));
    }
    cuda->slot = NULL;
    cuda->plane_count = 0;
    if (size == 0)
        return SPATE_OK;

    spate_cuda_slot *slot = cuda->slot = choose_slot(cuda);
    SPATE_TRY(finish_call(cuda, slot->call, error));
    SPATE_TRY(spate_buffer_reserve(context, &slot->staging, size, error));

    uint8_t *staging = slot->staging.data;
    bool has_uploads = false;
    for (spate_plane *plane = planes; plane < planes + count; plane++) {
        if (plane->memory != SPATE_MEMORY_HOST)
            continue;
        const spate_plane host = *plane;
        move_to_staging(plane, staging);
        staging += staged_size(plane);
        if (plane->access != SPATE_READ) {
            cuda->given[cuda->plane_count] = host;
            cuda->staged[cuda->plane_count++] = *plane;
        }
        if (plane->access != SPATE_WRITE) {
            SPATE_TRY(copy_rows(&host, plane, cuda->upload, error));
            has_uploads = true;
        }
    }
    if (has_uploads && has_transfer_streams(cuda))
        return hand_over(cuda->upload, slot->uploaded, cuda->compute, error);
    return SPATE_OK;
}

static spate_status download(spate_cuda *cuda, spate_error *error)
{
    spate_cuda_slot *slot = cuda->slot;
    CUstream last = cuda->plane_count ? cuda->download : cuda->compute;
    if (last != cuda->compute)
        SPATE_TRY(hand_over(cuda->compute, slot->computed, cuda->download, error));
    for (int i = 0; i < cuda->plane_count; i++)
        SPATE_TRY(copy_rows(&cuda->staged[i], &cuda->given[i], cuda->download, error));
    slot->call = cuda->calls;
    return SPATE_CU(cuEventRecord(slot->done, last), error);
}

static spate_status record_latest(spate_cuda *cuda, spate_error *error)
{
    spate_cuda_slot *slot = choose_slot(cuda);
    SPATE_TRY(finish_call(cuda, slot->call, error));
    slot->call = cuda->calls;
    return SPATE_CU(cuEventRecord(slot->done, cuda->compute), error);
}

static spate_status cuda_mark(spate_context *context, uint64_t *call, spate_error *error)
{
    spate_cuda *cuda = context->cuda;
    *call = cuda->calls;
    if (cuda->calls == cuda->completed || (cuda->slot && cuda->slot->call == cuda->calls))
        return SPATE_OK;
    SPATE_CU_TRY(cuCtxPushCurrent(cuda->context), error);
    const spate_status status = record_latest(cuda, error);
    cuCtxPopCurrent(NULL);
    return status;
}

/* After a failure nothing may still be reading the caller's memory. */
static spate_status leave(spate_cuda *cuda, spate_status status)
{
    if (status != SPATE_OK)
        finish_all(cuda, NULL);
    cuCtxPopCurrent(NULL);
    return status;
}

static spate_status cuda_begin(spate_context *context, spate_plane *planes, int count,
                               spate_error *error)
{
    SPATE_CU_TRY(cuCtxPushCurrent(context->cuda->context), error);
    const spate_status status = upload(context, planes, count, error);
    return status == SPATE_OK ? SPATE_OK : leave(context->cuda, status);
}

static spate_status cuda_end(spate_context *context, spate_status status, spate_error *error)
{
    spate_cuda *cuda = context->cuda;
    if (status != SPATE_OK)
        return leave(cuda, status);
    cuda->calls++;
    if (cuda->slot)
        status = download(cuda, error);
    if (status == SPATE_OK && context->params.queue_depth == 0)
        status = finish_call(cuda, cuda->calls, error);
    return leave(cuda, status);
}

/* Whether a kernel can take it, which counts a row's bytes in an int. */
static bool is_movable(const spate_plane *plane)
{
    return plane->memory == SPATE_MEMORY_DEVICE && plane->row_bytes <= INT32_MAX / 2;
}

static spate_status cuda_copy(spate_context *context, const spate_plane *src,
                              const spate_plane *dst, spate_error *error)
{
    if (is_movable(src) && is_movable(dst))
        return spate_cuda_move(context, src, dst, 0, error);
    if ((src->stride < 0) == (dst->stride < 0))
        return copy_rows(src, dst, context->cuda->compute, error);
    for (int y = 0; y < dst->rows; y++)
        SPATE_CU_TRY(cuMemcpyDtoDAsync((CUdeviceptr)(dst->data + y * dst->stride),
                                       (CUdeviceptr)(src->data + y * src->stride), dst->row_bytes,
                                       context->cuda->compute),
                     error);
    return SPATE_OK;
}

static spate_status cuda_fill(spate_context *context, const spate_plane *plane, int sample_bytes,
                              unsigned sample, spate_error *error)
{
    if (is_movable(plane))
        return spate_cuda_move(context, NULL, plane,
                               sample * (sample_bytes == 1 ? 0x01010101 : 0x10001), error);
    const CUdeviceptr base = (CUdeviceptr)spate_plane_base(plane);
    const size_t pitch = spate_plane_pitch(plane), rows = (size_t)plane->rows;
    CUstream stream = context->cuda->compute;
    if (sample_bytes == 1)
        return SPATE_CU(
            cuMemsetD2D8Async(base, pitch, (uint8_t)sample, plane->row_bytes, rows, stream), error);
    return SPATE_CU(
        cuMemsetD2D16Async(base, pitch, (uint16_t)sample, plane->row_bytes / 2, rows, stream),
        error);
}

spate_status spate_cuda_transfer_open(spate_cuda *cuda, int queue_depth, spate_error *error)
{
    cuda->upload = cuda->download = cuda->compute;
    if (queue_depth > 1) {
        SPATE_CU_TRY(cuStreamCreate(&cuda->upload, CU_STREAM_NON_BLOCKING), error);
        SPATE_CU_TRY(cuStreamCreate(&cuda->download, CU_STREAM_NON_BLOCKING), error);
    }
    cuda->slot_count = spate_max(queue_depth, 1);
    for (spate_cuda_slot *slot = cuda->slots; slot < cuda->slots + cuda->slot_count; slot++) {
        SPATE_CU_TRY(cuEventCreate(&slot->uploaded, CU_EVENT_DISABLE_TIMING), error);
        SPATE_CU_TRY(cuEventCreate(&slot->computed, CU_EVENT_DISABLE_TIMING), error);
        SPATE_CU_TRY(cuEventCreate(&slot->done, CU_EVENT_DISABLE_TIMING), error);
    }
    return SPATE_OK;
}

void spate_cuda_transfer_close(spate_context *context)
{
    spate_cuda *cuda = context->cuda;
    cuda_wait(context, 0, NULL);
    for (spate_cuda_slot *slot = cuda->slots; slot < cuda->slots + cuda->slot_count; slot++) {
        spate_buffer_release(context, &slot->staging);
        const CUevent events[] = {slot->uploaded, slot->computed, slot->done};
        for (size_t i = 0; i < SPATE_COUNT(events); i++)
            if (events[i])
                cuEventDestroy(events[i]);
    }
    const CUstream streams[] = {cuda->upload, cuda->download};
    for (size_t i = 0; i < SPATE_COUNT(streams); i++)
        if (streams[i] && streams[i] != cuda->compute)
            cuStreamDestroy(streams[i]);
}

void spate_cuda_transfer_init_ops(spate_backend_ops *ops)
{
    ops->begin = cuda_begin;
    ops->end = cuda_end;
    ops->wait = cuda_wait;
    ops->mark = cuda_mark;
    ops->wait_for = cuda_wait_for;
    ops->wait_for_uploads = cuda_wait_for_uploads;
    ops->copy = cuda_copy;
    ops->fill = cuda_fill;
}
