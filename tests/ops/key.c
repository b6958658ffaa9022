#include "ops/scene.h"
#include "support/checker.h"

static const scene still = {0.5, 1, 0};

typedef struct difference {
    double worst, rms;
} difference;

static difference compare(const spate_image *a, const spate_image *b)
{
    difference result = {0};
    for (int y = 0; y < a->height; y++) {
        for (int x = 0; x < a->width; x++) {
            const double apart = composite_difference(color_at(a, x, y), color_at(b, x, y));
            result.worst = fmax(result.worst, apart);
            result.rms += apart * apart / a->width / a->height;
        }
    }
    result.rms = sqrt(result.rms);
    return result;
}

/* The RMS difference from the true subject, laid over black if the image has no alpha. */
static double truth_error(const scene *truth, const spate_image *image)
{
    double sum = 0;
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < image->width; x++) {
            color expected = scene_skin;
            const double alpha = expected.alpha = scene_alpha(truth, image, x, y);
            if (!format_has(image->format, 'A'))
                expected = (color){expected.r * alpha, expected.g * alpha, expected.b * alpha, 1};
            sum += pow(composite_difference(color_at(image, x, y), expected), 2);
        }
    }
    return sqrt(sum / image->width / image->height);
}

Test(key, every_format_matrix_and_range_gives_the_true_subject)
{
    spate_context *context = open_context(test_params());
    uint32_t seed = 10;
    for (spate_format format = SPATE_FORMAT_RGB; format <= LAST_FORMAT; format++) {
        for (int coding = 0; coding < (format_has(format, 'U') ? 6 : 2); coding++) {
            for (int is_output = 0; is_output <= 1; is_output++) {
                canvas tested = canvas_new(format, 320, 180, LAYOUT_ALIGNED);
                canvas other = canvas_new(SPATE_FORMAT_RGBA64, 320, 180, LAYOUT_ALIGNED);
                tested.image.range = coding % 2 ? SPATE_RANGE_LIMITED : SPATE_RANGE_FULL;
                tested.image.matrix = (spate_matrix)(1 + coding / 2);
                const spate_image *src = is_output ? &other.image : &tested.image;
                const spate_image *dst = is_output ? &tested.image : &other.image;
                scene_draw(&still, src, &seed);
                assert_ok(spate_key(context, NULL, src, dst, NULL, NULL, &error));
                cr_assert_lt(truth_error(&still, dst), 1.6, "%s, coding %d, as output %d: %g",
                             format_name(format), coding, is_output, truth_error(&still, dst));
                canvas_free(&tested);
                canvas_free(&other);
            }
        }
    }
    spate_context_destroy(context);
}

static spate_key_params draw_params(uint32_t *seed, const spate_image *src,
                                    const spate_image *still_image, const spate_image *other)
{
    spate_key_params params = spate_key_defaults();
    params.method = SPATE_KEY_METHOD_GREEN;
    params.shrink = random_below(seed, 3) ? 0 : 2;
    params.feather = random_below(seed, 3) ? 0 : 3;
    if (random_below(seed, 3) == 0)
        return params;
    params.clip_white = random_below(seed, 2) ? 1 : 0.8f;
    params.despill = (float)random_below(seed, 3) / 2;
    params.garbage_left = (int)random_below(seed, 2) * src->width / 9;
    params.garbage_bottom = (int)random_below(seed, 2) * src->height / 9;
    params.invert = random_below(seed, 5) == 0;
    params.view = random_below(seed, 5) ? SPATE_KEY_VIEW_RESULT : SPATE_KEY_VIEW_MATTE;
    params.background_color = random_below(seed, 3) ? SPATE_NO_COLOR : 0x3050e0;
    params.background_image = random_below(seed, 4) ? NULL : still_image;
    params.clean_plate = random_below(seed, 4) ? NULL : still_image;
    if (random_below(seed, 2))
        return params;
    /* Not the status view, whose thresholds would magnify rounding. */
    params.view = random_below(seed, 8) ? params.view : SPATE_KEY_VIEW_SCREEN;
    params.background_image = random_below(seed, 2) ? params.background_image : other;
    params.garbage_matte = random_below(seed, 3) ? NULL : other;
    params.holdout_matte = random_below(seed, 3) ? NULL : other;
    params.screen_color = random_below(seed, 4) ? SPATE_NO_COLOR : 0x28aa3c;
    params.screen_noise = random_below(seed, 4) ? 0 : 0.02f;
    params.shadows = (spate_key_shadows)random_below(seed, 3);
    params.background_blur = (float)random_below(seed, 3);
    params.light_wrap = (float)random_below(seed, 3) / 2;
    params.light_wrap_radius = 1 + (int)random_below(seed, 9);
    params.premultiply = random_below(seed, 3) == 0;
    return params;
}

static canvas key_once(spate_context *context, check what)
{
    uint32_t seed = what.seed;
    const layout arrangement =
        seed % 2 ? LAYOUT_ALIGNED : (layout)random_below(&seed, LAYOUT_COUNT);
    canvas src = canvas_new(what.from, what.width, what.height, arrangement);
    canvas dst = canvas_new(what.to, what.width, what.height, arrangement);
    canvas empty = canvas_new(SPATE_FORMAT_RGB, what.width, what.height, LAYOUT_TIGHT);
    canvas other = canvas_new(what.to, what.width, what.height, arrangement);
    src.image.chroma_site = (spate_chroma_site)random_below(&seed, 2);
    scene_draw(&(scene){0.4, 1, 0.01}, &src.image, &seed);
    scene_draw(&(scene){9, 1, 0}, &empty.image, &seed);
    scene_draw(&(scene){0.7, 0.3, 0}, &other.image, &seed);
    const spate_key_params params = draw_params(&seed, &src.image, &empty.image, &other.image);
    if (spate_context_backend(context) == SPATE_BACKEND_CUDA && random_below(&seed, 3)) {
        canvas_to_device(&src, context);
        canvas_to_device(&dst, context);
    }
    assert_ok(spate_key(context, NULL, &src.image, &dst.image, &params, NULL, &error));
    canvas_to_host(&dst);
    canvas_free(&src);
    canvas_free(&empty);
    canvas_free(&other);
    return dst;
}

static void assert_like_reference(const checker *all, check what)
{
    canvas expected = key_once(all->reference, what);
    canvas actual = key_once(all->variants[1], what);
    const difference apart = compare(&actual.image, &expected.image);
    cr_assert_lt(apart.worst, 3.5, "seed %u, %s to %s, %dx%d: %g", what.seed,
                 format_name(what.from), format_name(what.to), what.width, what.height,
                 apart.worst);
    cr_assert_eq(actual.block[actual.size - 1] == 0xa5, expected.block[actual.size - 1] == 0xa5);
    canvas_free(&expected);
    canvas_free(&actual);
}

Test(key, every_variant_is_within_rounding_of_portable_c)
{
    checker all = checker_new();
    uint32_t seed = 11;
    for (int round = 0; round < 240; round++) {
        /* Half of the rounds have the formats and sizes that the GPU moves by vectors. */
        const bool usual = round % 2;
        check what = {.width = awkward_size(&seed, 451), .height = awkward_size(&seed, 66)};
        spate_format *formats[] = {&what.from, &what.to};
        for (int i = 0; i < 2; i++)
            *formats[i] = !usual                   ? FIRST_FORMAT + random_below(&seed, LAST_FORMAT)
                          : random_below(&seed, 2) ? SPATE_FORMAT_NV12
                                                   : SPATE_FORMAT_RGBA + random_below(&seed, 8);
        what.width *= usual ? 4 : 1;
        what.height *= usual ? 2 : 1;
        what.seed = seed | usual;
        assert_like_reference(&all, what);
    }
    checker_free(&all);
}

/* The CPU does not key the bare screen of a plain result, but keys every pixel of a matte. */
Test(key, the_alpha_of_noisy_video_is_its_matte)
{
    spate_context *context = open_context(test_params());
    uint32_t seed = 12;
    for (int round = 0; round < 24; round++) {
        const int width = 1 + (int)random_below(&seed, round % 2 ? 1300 : 300);
        const int height = 1 + (int)random_below(&seed, 90);
        canvas src = canvas_new(round % 3 ? SPATE_FORMAT_I420 : SPATE_FORMAT_NV12, width, height,
                                LAYOUT_TIGHT);
        canvas dst = canvas_new(SPATE_FORMAT_RGBA, width, height, LAYOUT_TIGHT);
        canvas matte = canvas_new(SPATE_FORMAT_RGBA, width, height, LAYOUT_TIGHT);
        src.image.chroma_site = (spate_chroma_site)random_below(&seed, 2);
        src.image.matrix = (spate_matrix)(1 + random_below(&seed, 3));
        scene_draw(&(scene){0.3, 0.9, 0.004 * (round % 5)}, &src.image, &seed);
        for (int speck = 0; speck < width * height / 150; speck++) {
            const int x = (int)random_below(&seed, width), y = (int)random_below(&seed, height);
            const char channel = "YUV"[speck % 3];
            const int change = ((int)random_below(&seed, 17) - 8) * (channel == 'Y' ? 5 : 1);
            set_sample(&src.image, channel, x, y,
                       spate_clamp(sample_at(&src.image, channel, x, y) + change, 0, 255));
        }
        spate_key_params params = spate_key_defaults();
        assert_ok(spate_key(context, NULL, &src.image, &dst.image, &params, NULL, &error));
        params.view = SPATE_KEY_VIEW_MATTE;
        assert_ok(spate_key(context, NULL, &src.image, &matte.image, &params, NULL, &error));
        int worst = 0;
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                worst = spate_max(worst, abs(sample_at(&dst.image, 'A', x, y) -
                                             sample_at(&matte.image, 'G', x, y)));
        cr_assert_leq(worst, 1, "round %d, %dx%d: %d", round, width, height, worst);
        canvas_free(&src);
        canvas_free(&dst);
        canvas_free(&matte);
    }
    spate_context_destroy(context);
}

/* Only these give a GPU thread several blocks, and so more than one row of nodes. */
Test(key, large_frames_are_within_rounding_too)
{
    checker all = checker_new();
    const check large[] = {
        {.from = SPATE_FORMAT_NV12,
         .to = SPATE_FORMAT_RGBA,
         .width = 3840,
         .height = 702,
         .seed = 1},
        {.from = SPATE_FORMAT_BGRA,
         .to = SPATE_FORMAT_NV12,
         .width = 1080,
         .height = 1350,
         .seed = 3},
        {.from = SPATE_FORMAT_I420,
         .to = SPATE_FORMAT_RGBA,
         .width = 1367,
         .height = 1001,
         .seed = 5},
    };
    for (size_t i = 0; i < SPATE_COUNT(large); i++)
        assert_like_reference(&all, large[i]);
    checker_free(&all);
}

/* Side by side on green: a veil that thickens downward, shaded cloth near the screen's hue, and a
 * shadow. Gives the true alpha. */
static double draw_hard_pixel(const spate_image *image, int x, int y)
{
    static const double screen[] = {50, 180, 65}, veil[] = {115, 140, 215},
                        cloth[] = {20, 150, 130};
    const bool is_inside = y >= 40 && y < 160;
    const bool is_cloth = is_inside && x >= 160 && x < 240;
    const double alpha = is_cloth ? 1 : is_inside && x >= 30 && x < 130 ? 0.1 + y / 400.0 : 0;
    const double light = 1 - 0.3 * exp(-pow((x - 285) / 16.0, 2));
    for (int c = 0; c < 3; c++) {
        const double subject = is_cloth ? cloth[c] * (0.85 + 0.15 * sin(y / 20.0)) : veil[c];
        set_sample(image, "RGB"[c], x, y,
                   (int)lround(alpha * subject + (1 - alpha) * light * screen[c]));
    }
    return alpha;
}

Test(key, every_variant_tells_a_veil_from_cloth_and_shadow)
{
    checker all = checker_new();
    canvas src = canvas_new(SPATE_FORMAT_RGB, 320, 180, LAYOUT_ALIGNED), results[2], status[2];
    for (int i = 0; i < 320 * 180; i++)
        draw_hard_pixel(&src.image, i % 320, i / 320);
    spate_key_params params = spate_key_defaults();
    params.view = SPATE_KEY_VIEW_STATUS;
    for (int i = 0; i < 2; i++) {
        spate_context *context = i ? all.variants[1] : all.reference;
        results[i] = canvas_new(SPATE_FORMAT_RGBA, 320, 180, LAYOUT_ALIGNED);
        status[i] = canvas_new(SPATE_FORMAT_RGB, 320, 180, LAYOUT_ALIGNED);
        assert_ok(spate_key(context, NULL, &src.image, &results[i].image, NULL, NULL, &error));
        assert_ok(spate_key(context, NULL, &src.image, &status[i].image, &params, NULL, &error));
        for (int j = 0; j < 3; j++) {
            const int x = (int[]){80, 200, 285}[j];
            cr_assert_float_eq(sample_at(&results[i].image, 'A', x, 100),
                               255 * draw_hard_pixel(&src.image, x, 100), 16, "x = %d", x);
            cr_assert_eq(sample_at(&status[i].image, 'G', x, 100), ((int[]){128, 255, 0})[j],
                         "x = %d", x);
        }
    }
    cr_assert_lt(compare(&results[0].image, &results[1].image).worst, 3.5);
    for (int i = 0; i < 2; i++) {
        canvas_free(&results[i]);
        canvas_free(&status[i]);
    }
    canvas_free(&src);
    checker_free(&all);
}

typedef struct video {
    spate_context *context;
    spate_history *history;
    canvas src, dst;
    spate_key_report report;
    uint32_t seed;
} video;

static video video_open(void)
{
    video self = {
        open_context(test_params()),
        .src = canvas_new(SPATE_FORMAT_RGBA, 320, 180, LAYOUT_ALIGNED),
        .dst = canvas_new(SPATE_FORMAT_RGBA, 320, 180, LAYOUT_ALIGNED),
    };
    assert_ok(spate_history_create(self.context, &self.history, &error));
    return self;
}

static void video_key(video *self)
{
    assert_ok(spate_key(self->context, self->history, &self->src.image, &self->dst.image, NULL,
                        &self->report, &error));
}

static void video_close(video *self)
{
    spate_history_destroy(self->history);
    spate_context_destroy(self->context);
    canvas_free(&self->src);
    canvas_free(&self->dst);
}

/* A dark wisp of the same opacity in every frame, whose alpha shows any wander of the estimate. */
static int key_with_wisp(video *self, scene shot)
{
    scene_draw(&shot, &self->src.image, &self->seed);
    for (int c = 0; c < 3; c++)
        set_sample(
            &self->src.image, "RGB" [c], 160, 20, (int[]) { 16, 81, 27 }[c]);
    video_key(self);
    return sample_at(&self->dst.image, 'A', 160, 20);
}

Test(key, the_estimate_is_steady_under_noise_and_a_moving_subject)
{
    video stream = video_open();
    int last = key_with_wisp(&stream, (scene){0.1, 1, 0.02});
    cr_assert(last > 100 && last < 180);
    for (int frame = 1; frame < 40; frame++) {
        const scene shot = {0.1 + 0.02 * frame, 1, 0.02};
        const int alpha = key_with_wisp(&stream, shot);
        cr_assert_leq(spate_max(alpha - last, last - alpha), 1, "frame %d: %d after %d", frame,
                      alpha, last);
        cr_assert_lt(truth_error(&shot, &stream.dst.image), 3);
        last = alpha;
    }
    video_close(&stream);
}

Test(key, a_change_of_light_is_followed_at_once)
{
    video stream = video_open();
    for (int frame = 0; frame < 8; frame++) {
        const scene shot = {0.5, frame < 4 ? 1 : 0.8, 0.01};
        scene_draw(&shot, &stream.src.image, &stream.seed);
        video_key(&stream);
        cr_assert_lt(truth_error(&shot, &stream.dst.image), 2, "frame %d", frame);
    }
    video_close(&stream);
}

Test(key, nothing_is_keyed_while_there_is_no_screen)
{
    video stream = video_open();
    for (int frame = 0; frame < 4; frame++) {
        const bool has_screen = frame % 2;
        scene_draw(&(scene){0.5, has_screen, 0}, &stream.src.image, &stream.seed);
        video_key(&stream);
        cr_assert_eq(stream.report.screen_color != SPATE_NO_COLOR, has_screen);
        if (has_screen)
            cr_assert(fabs(stream.report.coverage - 0.72) < 0.06 &&
                      truth_error(&still, &stream.dst.image) < 1.6);
        else
            assert_same_canvas(&stream.dst, &stream.src, "a frame with no screen");
    }
    video_close(&stream);
}

Test(key, a_second_call_that_reuses_the_estimate_gives_the_first_calls_matte)
{
    video stream = video_open();
    canvas matte = canvas_new(SPATE_FORMAT_RGB, 320, 180, LAYOUT_ALIGNED);
    spate_key_params params = spate_key_defaults();
    params.view = SPATE_KEY_VIEW_MATTE;
    params.reuse_estimate = 1;
    for (int frame = 0; frame < 3; frame++) {
        scene_draw(&(scene){0.3 + 0.2 * frame, 1, 0.03}, &stream.src.image, &stream.seed);
        video_key(&stream);
        assert_ok(spate_key(stream.context, stream.history, &stream.src.image, &matte.image,
                            &params, NULL, &error));
        for (int i = 0; i < 320 * 180; i++)
            if (sample_at(&matte.image, 'G', i % 320, i / 320) !=
                sample_at(&stream.dst.image, 'A', i % 320, i / 320))
                cr_assert_fail("frame %d, pixel %d", frame, i);
    }
    canvas_free(&matte);
    video_close(&stream);
}

Test(key, a_struct_of_the_first_release_is_taken)
{
    video stream = video_open();
    scene_draw(&still, &stream.src.image, &stream.seed);
    spate_key_params params = spate_key_defaults();
    params.struct_size = offsetof(spate_key_params, garbage_matte);
    memset((char *)&params + params.struct_size, 0xff, sizeof(params) - params.struct_size);
    assert_ok(spate_key(stream.context, NULL, &stream.src.image, &stream.dst.image, &params, NULL,
                        &error));
    cr_assert_lt(truth_error(&still, &stream.dst.image), 1.6);
    video_close(&stream);
}

Test(key, the_matte_multiplies_the_alpha_of_the_input)
{
    video stream = video_open();
    scene_draw(&still, &stream.src.image, &stream.seed);
    video_key(&stream);
    int matte[320];
    for (int x = 0; x < 320; x++) {
        matte[x] = sample_at(&stream.dst.image, 'A', x, 90);
        set_sample(&stream.src.image, 'A', x, 90, 102);
    }
    video_key(&stream);
    cr_assert(matte[0] == 0 && matte[160] == 255);
    for (int x = 0; x < 320; x++)
        cr_assert_float_eq(sample_at(&stream.dst.image, 'A', x, 90), 0.4 * matte[x], 1, "x = %d",
                           x);
    video_close(&stream);
}
