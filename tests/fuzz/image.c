#include <spate/geo.h>
#include <spate/signal.h>
#include <spate/spate.h>

#include "fuzz.h"
#include "io/lines.h"
#include "io/pictures/picture.h"
#include "ops/key/options.h"

bool fuzz_picture(fuzz_input input)
{
    g_auto(picture) read = {0};
    g_autoptr(GError) error = NULL;
    const bool taken = picture_read(&read, fuzz_file("a.png", input), &error);
    g_assert_true(taken == !error);
    /* Its metadata goes through each writer that rebuilds it. */
    const bool small = taken && (long)read.image.width * read.image.height < 1 << 12;
    for (file_type type = FILE_PNG; small && type <= FILE_TIFF; type++)
        picture_write(&read, "written", type, NULL, NULL);
    return taken;
}

/* An expression, and after any '@' its named values. What is taken is run, on pictures and on
 * bands. */
bool fuzz_expression(fuzz_input input)
{
    static uint8_t samples[3][40], pixels[3][80];
    static float values[3][40];
    for (int i = 0; i < 3 * 40; i++)
        samples[i / 40][i % 40] = (uint8_t)(37 * i);
    const spate_image src = {SPATE_FORMAT_RGBA, 10, 3, .data = {samples}, .stride = {40}};
    const spate_image dst = {SPATE_FORMAT_RGBA64, 10, 3, .data = {pixels}, .stride = {80}};
    g_auto(GStrv) texts = g_strsplit(input.data, "@", 2);
    spate_math_params params = spate_math_defaults();
    params.expr = texts[0];
    params.second = params.third = &src;
    g_strlcpy(params.values, texts[0] && texts[1] ? texts[1] : "", sizeof(params.values));

    spate_bands bands = {0};
    for (int role = 0; role < SPATE_MAX_ROLES; role++)
        bands.bands[role] =
            (spate_band){{SPATE_TYPE_UINT8, 40, 3, .data = samples, .stride = 40}, 1};
    const spate_array index = {SPATE_TYPE_FLOAT32, 40, 3, .data = values,
                               .stride = sizeof(*values)};
    return FUZZ_CALL(spate_math, fuzz_context(), &src, &dst, 1.5, &params) +
           FUZZ_CALL(spate_ndvi_expr, fuzz_context(), &bands, &index, input.data, NULL);
}

static bool is_place(const char *text)
{
    spate_mandelbrot_params params = spate_mandelbrot_defaults();
    params.re = params.span = text;
    spate_mandelbrot_place place = {0};
    const bool taken = FUZZ_CALL(spate_mandelbrot_move, &place, &params, 0.25, 0.25, 2);
    spate_mandelbrot_place_clear(&place);
    return taken;
}

static bool is_recordings_name(const char *text)
{
    if (!*text || *text == '.' || *text == '-' || strchr(text, '/') || strlen(text) > NAME_MAX ||
        g_file_test(text, G_FILE_TEST_EXISTS))
        return false;
    spate_recording *recording = NULL;
    const bool taken =
        FUZZ_CALL(spate_recording_open, &recording, fuzz_file(text, (fuzz_input){"1234", 4}), NULL);
    g_assert_true(!taken || spate_recording_describe(recording)->signal.rate > 0);
    spate_recording_close(recording);
    remove(text);
    return taken;
}

/* Short texts: colours, sizes, the Mandelbrot set's numbers, and names that tell a rate. */
bool fuzz_words(fuzz_input input)
{
    int color = 0, width = 0, height = 0;
    const spate_option *option = spate_schema_find(&spate_key_schema, "key-color");
    const bool is_color = FUZZ_CALL(spate_option_parse_color, option, input.data, &color);
    g_assert_true(color >= -1 && color <= 0xffffff);
    return is_color + spate_parse_size(input.data, &width, &height) + is_place(input.data) +
           is_recordings_name(input.data);
}
