/* Keeps a JPEG's pixels on the GPU from its decoder to its encoder.
 *
 * Such a picture's image is in device memory, and is valid until the next picture is read. The host
 * may still read and write it, but slowly. Where a function here fails, the CPU is to do the work.
 */
#ifndef SPATE_IO_PICTURES_GPU_H
#define SPATE_IO_PICTURES_GPU_H

#include "io/pictures/picture.h"
#include "ops/jpeg/decoder.h"

/* Whether nvJPEG is installed, without starting a GPU. */
gboolean picture_gpu_has_encoder(void);

/* For one thread. NULL unless the context is CUDA's. */
picture_gpu *picture_gpu_new(spate_context *context);
void picture_gpu_free(picture_gpu *self);

/* Sets only the picture's pixels. `stored` has the format and size of the file's planes. */
gboolean picture_gpu_decode(picture_gpu *self, picture *decoded, const spate_jpeg_scan *scan,
                            spate_image stored, size_t *used);

/* Gives a picture that has no pixels yet those of the source, turned as EXIF says. */
gboolean picture_gpu_turn(picture *upright, const picture *source, int orientation);

/* As picture_init(), if the encoder takes the format. `self` may be NULL. */
gboolean picture_gpu_init_result(picture_gpu *self, picture *result, spate_format format, int width,
                                 int height);

/* Returns a JPEG's tables and scan, which follow its metadata; or NULL. */
GBytes *picture_gpu_encode(const picture *source, int quality);

/* Whether it has encoded the latest result. */
gboolean picture_gpu_has_encoded(const picture_gpu *self);

#endif
