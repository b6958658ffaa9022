#include <setjmp.h>

#include "fuzz.h"
#include "io/pictures/formats/jpeg_scan.h"

enum {
    SIDE = 256,
};

static void escape(j_common_ptr codec)
{
    longjmp(codec->client_data, 1);
}

static void ignore(j_common_ptr codec, int level)
{
}

static bool decode(j_decompress_ptr codec, fuzz_input input)
{
    static _Alignas(8) uint8_t samples[3][SIDE * SIDE];
    if (setjmp(codec->client_data))
        return false;
    jpeg_mem_src(codec, (const unsigned char *)input.data, input.size);
    jpeg_read_header(codec, TRUE);
    spate_jpeg_scan scan;
    const spate_image planes = {
        jpeg_describe_scan(&scan, codec), (int)codec->image_width, (int)codec->image_height,
        .data = {samples[0], samples[1], samples[2]}, .stride = {SIDE, SIDE, SIDE}};
    if (!planes.format || MAX(planes.width, planes.height) > SIDE)
        return false;
    spate_jpeg_decoder decoder = {fuzz_context()};
    const bool taken = FUZZ_CALL(spate_private_jpeg_decode, &decoder, &scan, &planes, &(size_t){0});
    spate_free(decoder.context, SPATE_MEMORY_HOST, decoder.host);
    return taken;
}

/* The GPU's decoder, with its kernels on the CPU. */
bool fuzz_jpeg_scan(fuzz_input input)
{
    jmp_buf failure;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors), .client_data = failure};
    errors.error_exit = escape;
    errors.emit_message = ignore;
    jpeg_create_decompress(&codec);
    const bool taken = decode(&codec, input);
    jpeg_destroy_decompress(&codec);
    return taken;
}
