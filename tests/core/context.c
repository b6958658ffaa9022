#include "support/canvas.h"

Test(context, reports_the_backend_that_was_asked_for)
{
    spate_context *context = open_context(test_params());
    cr_assert_eq(spate_context_backend(context), test_backend());
    cr_assert(strstr(spate_context_describe(context),
                     test_backend() == SPATE_BACKEND_CPU ? "3 threads" : "sm_"));
    spate_context_destroy(context);
}

Test(context, auto_takes_cuda_exactly_when_cuda_works)
{
    spate_context_params params = spate_context_defaults();
    params.backend = SPATE_BACKEND_CUDA;
    spate_context *context = NULL;
    spate_error reason = {0};
    const bool works = spate_context_create(&context, &params, &reason) == SPATE_OK;
    cr_assert_eq(context != NULL, works);
    cr_assert(works || (reason.status == SPATE_ERROR_UNAVAILABLE && strlen(reason.message) > 10));
    spate_context_destroy(context);

    assert_ok(spate_context_create(&context, NULL, &error));
    cr_assert_eq(spate_context_backend(context), works ? SPATE_BACKEND_CUDA : SPATE_BACKEND_CPU);
    spate_context_destroy(context);
}

Test(context, names_a_parameter_that_is_out_of_range)
{
    spate_context *context = NULL;
    spate_context_params params = test_params();
    params.threads = -2;
    assert_fails(spate_context_create(&context, &params, &error), SPATE_ERROR_ARGUMENT,
                 "threads is -2, outside its range of 0 to 1024");
    cr_assert_null(context);
    cr_assert_eq(spate_context_create(&context, &params, NULL), SPATE_ERROR_ARGUMENT);
}

Test(context, gives_an_older_caller_the_defaults_of_newer_fields)
{
    spate_context_params params = test_params();
    params.struct_size = offsetof(spate_context_params, queue_depth);
    params.queue_depth = -1000;
    spate_context_destroy(open_context(params));
}

Test(context, refuses_a_struct_that_is_unset_or_newer)
{
    spate_context *context = NULL;
    spate_context_params params = {0};
    assert_fails(spate_context_create(&context, &params, &error), SPATE_ERROR_ARGUMENT,
                 "spate_context_defaults()");
    params.struct_size = sizeof(params) + 8;
    assert_fails(spate_context_create(&context, &params, &error), SPATE_ERROR_ARGUMENT, "newer");
}

Test(context, survives_an_impossible_allocation)
{
    spate_context *context = open_context(test_params());
    const spate_memory memory =
        test_backend() == SPATE_BACKEND_CUDA ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
    void *data = NULL;
    assert_fails(spate_alloc(context, memory, (size_t)1 << 60, &data, &error), SPATE_ERROR_MEMORY,
                 "1152921504606846976 bytes");
    cr_assert_null(data);
    assert_ok(spate_alloc(context, memory, 100, &data, &error));
    cr_assert_eq((uintptr_t)data % 64, 0);
    spate_free(context, memory, data);
    spate_context_destroy(context);
}

Test(context, queued_calls_complete_in_order)
{
    enum {
        DEPTH = 3,
        FRAMES = 12,
        WIDTH = 1280,
        HEIGHT = 720
    };
    spate_context_params params = test_params();
    params.queue_depth = DEPTH;
    spate_context *context = open_context(params), *reference = open_reference();
    spate_image in[DEPTH], out[DEPTH];
    for (int i = 0; i < DEPTH; i++) {
        in[i] = out[i] = (spate_image){SPATE_FORMAT_GRAY8, WIDTH, HEIGHT};
        assert_ok(spate_image_alloc(context, &in[i], &error));
        assert_ok(spate_image_alloc(context, &out[i], &error));
    }

    canvas expected = canvas_new(SPATE_FORMAT_GRAY8, WIDTH, HEIGHT, LAYOUT_TIGHT);
    uint32_t seed = 1;
    for (int round = 0; round < FRAMES / DEPTH; round++) {
        for (int i = 0; i < DEPTH; i++)
            canvas_fill(&(canvas){in[i]}, PATTERN_GENTLE, &seed);
        for (int i = 0; i < DEPTH; i++)
            assert_ok(spate_sobel(context, &in[i], &out[i], NULL, &error));
        for (int i = 0; i < DEPTH; i++) {
            assert_ok(spate_context_wait(context, DEPTH - 1 - i, &error));
            const int last = sample_at(&out[i], 'Y', WIDTH - 2, HEIGHT - 2);
            assert_ok(spate_sobel(reference, &in[i], &expected.image, NULL, &error));
            cr_assert_eq(last, sample_at(&expected.image, 'Y', WIDTH - 2, HEIGHT - 2));
            cr_assert_eq(memcmp(out[i].data[0], expected.block, expected.size), 0);
        }
    }
    for (int i = 0; i < DEPTH; i++) {
        spate_image_free(context, &in[i]);
        spate_image_free(context, &out[i]);
    }
    canvas_free(&expected);
    spate_context_destroy(context);
    spate_context_destroy(reference);
}
