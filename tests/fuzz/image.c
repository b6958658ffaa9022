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
