/* Sharing a caller's CUDA context and stream. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <unistd.h>

#include "support/canvas.h"

/* Looked up at run time, since this program must also start where there is no driver. */
static void *driver_function(const char *name)
{
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    cr_assert_not_null(function, "%s", name);
    return function;
}

#define DRIVER(name, types, ...) \
    cr_assert_eq(((int(*) types)driver_function(name))(__VA_ARGS__), 0, name)

static void block_until_set(void *flag)
{
    while (!atomic_load((atomic_bool *)flag))
        usleep(1000);
}

static void check_on_stream(spate_context_params params, void *stream)
{
    spate_context *context = open_context(params);
    uint32_t seed = 5;
    canvas src = canvas_new(SPATE_FORMAT_GRAY8, 64, 64, LAYOUT_ALIGNED);
    canvas_fill(&src, PATTERN_EXTREMES, &seed);
    canvas_to_device(&src, context);
    /* Pinned memory, passed as device memory so that the kernel's writes show at once. */
    spate_image dst = {SPATE_FORMAT_GRAY8, 64, 64};
    assert_ok(spate_image_alloc(context, &dst, &error));
    spate_image mapped = dst;
    mapped.memory = SPATE_MEMORY_DEVICE;
    assert_ok(spate_sobel(context, &src.image, &mapped, NULL, &error));
    assert_ok(spate_context_wait(context, 0, &error));
    const int result = sample_at(&dst, 'Y', 9, 9);
    set_sample(&dst, 'Y', 9, 9, 1);

    atomic_bool released = false;
    DRIVER("cuLaunchHostFunc", (void *, void (*)(void *), void *), stream, block_until_set,
           &released);
    assert_ok(spate_sobel(context, &src.image, &mapped, NULL, &error));
    usleep(50000);
    const int while_blocked = sample_at(&dst, 'Y', 9, 9);
    released = true;
    DRIVER("cuStreamSynchronize", (void *), stream);
    cr_assert_eq(while_blocked, 1);
    cr_assert_eq(sample_at(&dst, 'Y', 9, 9), result);

    spate_image_free(context, &dst);
    canvas_free(&src);
    spate_context_destroy(context);
}

Test(cuda_caller, work_is_ordered_on_the_callers_stream_in_the_callers_context)
{
    DRIVER("cuInit", (unsigned), 0);
    /* A second context, after the first is gone, must find nothing stale. */
    for (int names_context = 0; names_context <= 1; names_context++) {
        void *own = NULL, *stream = NULL, *current = NULL;
        DRIVER("cuCtxCreate_v2", (void **, unsigned, int), &own, 0, 0);
        DRIVER("cuStreamCreate", (void **, unsigned), &stream, 1);

        spate_context_params params = test_params();
        params.cuda_context = names_context ? own : NULL;
        params.cuda_stream = stream;
        params.queue_depth = 2;
        check_on_stream(params, stream);

        DRIVER("cuCtxGetCurrent", (void **), &current);
        cr_assert_eq(current, own);
        DRIVER("cuStreamDestroy_v2", (void *), stream);
        DRIVER("cuCtxDestroy_v2", (void *), own);
    }
}

Test(cuda_caller, a_bad_device_number_is_an_error_even_under_auto)
{
    spate_context *context = NULL;
    spate_context_params params = spate_context_defaults();
    params.cuda_device_id = 99;
    assert_fails(spate_context_create(&context, &params, &error), SPATE_ERROR_ARGUMENT,
                 "cuda-device-id is 99");
}

Test(cuda_caller, a_host_pointer_marked_as_device_memory_is_refused)
{
    spate_context *context = open_context(test_params());
    canvas src = canvas_new(SPATE_FORMAT_GRAY8, 8, 8, LAYOUT_TIGHT);
    canvas dst = canvas_new(SPATE_FORMAT_GRAY8, 8, 8, LAYOUT_TIGHT);
    src.image.memory = SPATE_MEMORY_DEVICE;
    assert_fails(spate_sobel(context, &src.image, &dst.image, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "cannot reach");
    src.image.memory = SPATE_MEMORY_HOST;
    assert_ok(spate_sobel(context, &src.image, &dst.image, NULL, &error));
    canvas_free(&src);
    canvas_free(&dst);
    spate_context_destroy(context);
}
