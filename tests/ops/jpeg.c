/* The parallel JPEG decoder, against libjpeg. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "core/context.h"
#include "io/pictures/formats/jpeg_scan.h"
#include "support/backend.h"

enum {
    SIDE = 320, /* the most, in whole MCUs */
    PLANE = SIDE * SIDE,
};

typedef struct jpeg_file {
    unsigned char *data;
    unsigned long size;
} jpeg_file;

static unsigned below(unsigned *seed, unsigned end)
{
    return (unsigned)rand_r(seed) % end;
}

/* Ramps with noise of any strength, and flat bands, in any sampling, quality and restart interval.
 */
static jpeg_file random_file(unsigned *seed)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_file file = {0};
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &file.data, &file.size);
    const unsigned sampling = below(seed, 4), noise = 1u << below(seed, 9);
    codec.image_width = 1 + below(seed, SIDE);
    codec.image_height = 1 + below(seed, SIDE);
    codec.input_components = sampling ? 3 : 1;
    codec.in_color_space = sampling ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, below(seed, 4) ? 10 + (int)below(seed, 90) : 100, TRUE);
    codec.comp_info->h_samp_factor = 1 + (sampling > 1);
    codec.comp_info->v_samp_factor = 1 + (sampling > 2);
    codec.optimize_coding = (boolean)below(seed, 2);
    codec.restart_interval = below(seed, 2) ? 0 : 1 + below(seed, 30);
    jpeg_start_compress(&codec, TRUE);
    for (unsigned y = 0; y < codec.image_height; y++) {
        JSAMPLE row[3 * SIDE];
        for (unsigned i = 0; i < sizeof(row); i++)
            row[i] =
                (JSAMPLE)(y / 48 % 3 == 2 ? 255 : i / 3 * (i % 3 + 1) + y + below(seed, noise));
        jpeg_write_scanlines(&codec, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    return file;
}

static void count_warning(j_common_ptr codec, int level)
{
    codec->err->num_warnings += level < 0;
}

static void read_planes(j_decompress_ptr codec, uint8_t *planes)
{
    codec->raw_data_out = TRUE;
    jpeg_start_decompress(codec);
    for (size_t mcu = 0; mcu < codec->total_iMCU_rows; mcu++) {
        JSAMPROW rows[3][16];
        for (size_t c = 0; c < (size_t)codec->num_components; c++)
            for (size_t y = 0, count = 8 * (size_t)codec->comp_info[c].v_samp_factor; y < count;
                 y++)
                rows[c][y] = planes + c * PLANE + (mcu * count + y) * SIDE;
        jpeg_read_raw_data(codec, (JSAMPARRAY[]){rows[0], rows[1], rows[2]}, 16);
    }
}

/* Returns whether the decoder took the file. If so, libjpeg must find it sound too. */
static bool decode_and_compare(spate_jpeg_decoder *decoder, jpeg_file file, bool compares_samples)
{
    static uint8_t ours[3 * PLANE], theirs[3 * PLANE];
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors)};
    errors.emit_message = count_warning;
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file.data, file.size);
    jpeg_read_header(&codec, TRUE);

    spate_context *context = decoder->context;
    spate_jpeg_scan scan;
    spate_image planes = {jpeg_describe_scan(&scan, &codec), (int)codec.image_width,
                          (int)codec.image_height, context->kernel_memory};
    cr_assert_neq(planes.format, 0);
    uint8_t *memory = NULL;
    cr_assert_eq(spate_alloc(context, planes.memory, sizeof(ours), (void **)&memory, NULL),
                 SPATE_OK);
    for (ptrdiff_t c = 0; c < 3; c++)
        planes.data[c] = memory + c * PLANE, planes.stride[c] = SIDE;
    size_t used = 0;
    const spate_status status = spate_private_jpeg_decode(decoder, &scan, &planes, &used, NULL);
    cr_assert(status == SPATE_OK || status == SPATE_ERROR_READ);
    if (status == SPATE_OK) {
        cr_assert_eq(
            spate_copy(context, ours, SPATE_MEMORY_HOST, memory, planes.memory, sizeof(ours), NULL),
            SPATE_OK);
        read_planes(&codec, theirs);
        for (size_t c = 0; compares_samples && c < (size_t)codec.num_components; c++)
            for (size_t y = 0; y < codec.comp_info[c].downsampled_height; y++)
                cr_assert(memcmp(ours + c * PLANE + y * SIDE, theirs + c * PLANE + y * SIDE,
                                 codec.comp_info[c].downsampled_width) == 0,
                          "plane %zu, row %zu", c, y);
        jpeg_finish_decompress(&codec);
        cr_assert_eq(errors.num_warnings, 0);
        cr_assert_eq(used, scan.size);
    }
    spate_free(context, planes.memory, memory);
    jpeg_destroy_decompress(&codec);
    return status == SPATE_OK;
}

static void close_decoder(spate_jpeg_decoder *decoder)
{
    spate_free(decoder->context, SPATE_MEMORY_HOST, decoder->host);
    spate_context_destroy(decoder->context);
}

Test(jpeg, gives_the_samples_that_libjpeg_does)
{
    spate_jpeg_decoder decoder = {open_context(test_params())};
    for (unsigned seed = 1, i = 0; i < 150; i++) {
        const jpeg_file file = random_file(&seed);
        cr_assert(decode_and_compare(&decoder, file, true), "file %u", i);
        free(file.data);
    }
    close_decoder(&decoder);
}

/* Some damage leaves a valid scan of another picture, which no decoder can tell. */
Test(jpeg, refuses_all_the_damage_that_libjpeg_finds)
{
    spate_jpeg_decoder decoder = {open_context(test_params())};
    int refused = 0;
    for (unsigned seed = 2, i = 0; i < 300; i++) {
        jpeg_file file = random_file(&seed);
        const unsigned header = 800;
        if (file.size > header + 2) {
            const unsigned place = header + below(&seed, (unsigned)file.size - header);
            if (i % 10 == 0)
                file.size = place;
            for (unsigned at = place, end = place + 1 + below(&seed, 40);
                 at < end && at < file.size; at++)
                file.data[at] = (unsigned char)(i % 2 ? below(&seed, 256) : 0);
            refused += !decode_and_compare(&decoder, file, false);
        }
        free(file.data);
    }
    cr_assert_gt(refused, 150);
    close_decoder(&decoder);
}
