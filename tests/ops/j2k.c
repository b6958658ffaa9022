/* Other decoders check the bytes in e2e/test_j2k.py. This holds every backend to the same ones. */
#include "support/canvas.h"

TestSuite(j2k, .timeout = 600);

typedef struct coder {
    spate_context *context;
    spate_j2k *encoder;
    const uint8_t *data;
    size_t size;
} coder;

static coder open_coder(spate_context *context)
{
    coder self = {context};
    assert_ok(spate_j2k_create(&self.encoder, context, &error));
    return self;
}

static void close_coder(coder *self)
{
    spate_j2k_destroy(self->encoder);
    spate_context_destroy(self->context);
}

static spate_status encode(coder *self, const canvas *src, const spate_j2k_params *params,
                           spate_error *error)
{
    return spate_j2k_encode(self->encoder, &src->image, params, &self->data, &self->size, error);
}

/* The one encoder meets every shape in turn, so nothing may be left over from the last. */
static void assert_same_bytes(coder *tested, coder *reference, canvas *src,
                              const spate_j2k_params *params, bool is_resident)
{
    assert_ok(encode(reference, src, params, &error));
    if (is_resident && test_backend() == SPATE_BACKEND_CUDA)
        canvas_to_device(src, tested->context);
    assert_ok(encode(tested, src, params, &error));
    cr_assert(tested->size == reference->size &&
                  memcmp(tested->data, reference->data, tested->size) == 0,
              "%s of %dx%d, profile %d: %zu bytes, which differ from the reference's %zu",
              format_name(src->image.format), src->image.width, src->image.height, params->profile,
              tested->size, reference->size);
    cr_assert_leq((double)tested->size, params->bytes);
    canvas_free(src);
}

Test(j2k, every_format_gives_the_references_bytes)
{
    coder tested = open_coder(open_context(test_params())),
          reference = open_coder(open_reference());
    uint32_t seed = 1;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++)
        for (int kind = 0; kind < 4; kind++) {
            const int width = 1 + (int)random_below(&seed, (int)format % 4 == kind ? 6 : 150);
            canvas src = canvas_new(format, width, 1 + (int)random_below(&seed, 150),
                                    (layout)random_below(&seed, LAYOUT_COUNT));
            canvas_fill(&src, (pattern)random_below(&seed, PATTERN_COUNT), &seed);
            spate_j2k_params params = spate_j2k_defaults();
            params.profile = kind ? SPATE_J2K_LOSSY : SPATE_J2K_LOSSLESS;
            params.container = (spate_j2k_container)random_below(&seed, 2);
            params.bytes = kind & 1 ? 400.0 + random_below(&seed, 5000) : SPATE_AUTO;
            params.quality = kind & 2 ? 20.0 + random_below(&seed, 60) : SPATE_AUTO;
            params.depth = kind == 3 ? 8 + (int)random_below(&seed, 9) : 0;
            params.no_alpha = kind == 2;
            params.is_gray = format == SPATE_FORMAT_RGBA64 && kind < 2;
            assert_same_bytes(&tested, &reference, &src, &params, random_below(&seed, 2));
        }
    close_coder(&tested);
    close_coder(&reference);
}

Test(j2k, cinema_gives_the_references_bytes)
{
    static const spate_format formats[] = {SPATE_FORMAT_RGBA64, SPATE_FORMAT_P010,
                                           SPATE_FORMAT_NV12, SPATE_FORMAT_GRAY8};
    coder tested = open_coder(open_context(test_params())),
          reference = open_coder(open_reference());
    uint32_t seed = 2;
    for (int i = 0; i < (SANITIZED ? 2 : 6); i++) {
        const bool is_4k = i == 1 || i == 4;
        canvas src = canvas_new(formats[i % 4], is_4k ? 4096 : 67 + i, is_4k ? 65 : 1080, i % 4);
        canvas_fill(&src, (pattern)(i % PATTERN_COUNT), &seed);
        src.image.transfer = (spate_transfer)(i < 4 ? i : 0);
        spate_j2k_params params = spate_j2k_defaults();
        params.profile = is_4k ? SPATE_J2K_CINEMA_4K : SPATE_J2K_CINEMA_2K;
        params.bytes = 40000;
        params.gamma = i == 4 ? 2.4 : SPATE_AUTO;
        params.xyz = i == 5;
        assert_same_bytes(&tested, &reference, &src, &params, i & 1);
    }
    close_coder(&tested);
    close_coder(&reference);
}

/* P010 has the same samples, at the top of its words. */
Test(j2k, deep_planes_give_the_bytes_of_p010)
{
    enum {
        WIDTH = 37,
        HEIGHT = 21
    };
    static uint16_t planes[3][HEIGHT][WIDTH];
    canvas packed = canvas_new(SPATE_FORMAT_P010, WIDTH, HEIGHT, LAYOUT_TIGHT);
    canvas_fill(&packed, PATTERN_NOISE, &(uint32_t){5});
    canvas planar = {{SPATE_FORMAT_I420, WIDTH, HEIGHT}};
    for (int c = 0; c < 3; c++) {
        planar.image.data[c] = planes[c], planar.image.stride[c] = sizeof(planes[c][0]);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                planes[c][y >> !!c][x >> !!c] = (uint16_t)sample_at(&packed.image, "YUV"[c], x, y);
    }
    coder tested = open_coder(open_context(test_params())),
          reference = open_coder(open_reference());
    spate_j2k_params params = spate_j2k_defaults();
    params.planar_depth = 10;
    assert_ok(encode(&reference, &packed, NULL, &error));
    assert_ok(encode(&tested, &planar, &params, &error));
    cr_assert(tested.size == reference.size &&
              memcmp(tested.data, reference.data, tested.size) == 0);

    assert_fails(encode(&tested, &packed, &params, &error), SPATE_ERROR_ARGUMENT, "src is P010");
    planar.image.stride[0] = WIDTH + 1;
    assert_fails(encode(&tested, &planar, &params, &error), SPATE_ERROR_ARGUMENT, "a plane of src");
    params.profile = SPATE_J2K_LOSSY;
    assert_fails(encode(&tested, &planar, &params, &error), SPATE_ERROR_ARGUMENT, "lossless");
    canvas_free(&packed);
    close_coder(&tested);
    close_coder(&reference);
}

/* Frames that are staged, blocks that are taken in batches, and a component at its own limit. */
Test(cuda_j2k, whole_frames_give_the_references_bytes, .timeout = 600)
{
    spate_context_params queued = test_params(), cpu = spate_context_defaults();
    queued.queue_depth = 3;
    cpu.backend = SPATE_BACKEND_CPU;
    coder tested = open_coder(open_context(queued)), reference = open_coder(open_context(cpu));
    uint32_t seed = 3;
    static const spate_format formats[] = {SPATE_FORMAT_RGBA64, SPATE_FORMAT_RGB,
                                           SPATE_FORMAT_GRAY16, SPATE_FORMAT_I420};
    for (int i = 0; i < 4; i++) {
        canvas src = canvas_new(formats[i], 4096, 2160, (layout)i);
        canvas_fill(&src, PATTERN_NOISE, &seed);
        spate_j2k_params params = spate_j2k_defaults();
        params.profile = i ? SPATE_J2K_CINEMA_4K : SPATE_J2K_LOSSLESS;
        assert_same_bytes(&tested, &reference, &src, &params, false);
    }
    close_coder(&tested);
    close_coder(&reference);
}

Test(j2k, a_call_that_breaks_a_rule_is_refused_and_the_next_works)
{
    coder self = open_coder(open_context(test_params()));
    canvas src = canvas_new(SPATE_FORMAT_RGB, 40, 30, LAYOUT_TIGHT);
    canvas_fill(&src, PATTERN_NOISE, &(uint32_t){4});
    spate_j2k_params params = spate_j2k_defaults();
    params.bytes = 50;
    assert_fails(encode(&self, &src, &params, &error), SPATE_ERROR_ARGUMENT, "profile=lossy");
    params.profile = SPATE_J2K_LOSSY;
    assert_fails(encode(&self, &src, &params, &error), SPATE_ERROR_ARGUMENT, "headers alone");
    params.profile = SPATE_J2K_CINEMA_2K;
    assert_fails(encode(&self, &src, &params, &error), SPATE_ERROR_ARGUMENT, "--size 1998x1080");
    params = spate_j2k_defaults();
    params.icc_size = 500;
    assert_fails(encode(&self, &src, &params, &error), SPATE_ERROR_ARGUMENT, "icc_size");
    assert_fails(spate_j2k_encode(self.encoder, NULL, NULL, &self.data, &self.size, &error),
                 SPATE_ERROR_ARGUMENT, "src is NULL");
    assert_fails(spate_j2k_encode(self.encoder, &src.image, NULL, NULL, &self.size, &error),
                 SPATE_ERROR_ARGUMENT, "data is NULL");

    assert_ok(encode(&self, &src, NULL, &error));
    cr_assert_arr_eq(self.data, "\xff\x4f\xff\x51", 4);
    cr_assert_arr_eq(self.data + self.size - 2, "\xff\xd9", 2);
    canvas_free(&src);
    close_coder(&self);
}
