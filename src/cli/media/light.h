/* A picture as OpenEXR has it: linear light of any brightness, with premultiplied alpha. */
#ifndef SPATE_CLI_MEDIA_LIGHT_H
#define SPATE_CLI_MEDIA_LIGHT_H

#include "cli/batch/task.h"
#include "core/op.h"
#include "io/pictures/picture.h"

enum {
    LIGHT_ALPHA = 3,
    LIGHT_PLANES,
};

typedef struct light_picture {
    int width, height;
    float *planes[LIGHT_PLANES]; /* red, green, blue and alpha, in one allocation */
    double pixel_aspect;         /* as a view's */
} light_picture;

static inline size_t light_pixels(const light_picture *self)
{
    return (size_t)self->width * (size_t)self->height;
}

/* What has no share adds nothing, even if it is NaN. */
static inline float light_share(float light, float share)
{
    return share == 0 ? 0 : share * light;
}

/* It starts transparent. */
gboolean light_init(light_picture *self, int width, int height, GError **error);
void light_clear(light_picture *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(light_picture, light_clear)

/* The source's samples must have sRGB's curve. */
gboolean light_from_picture(light_picture *self, const picture *source, GError **error);

/* A channel's light in a colour of 0xRRGGBB. */
float light_of_color(int color, int channel);

/* Puts a colour behind it, which makes it opaque. */
void light_flatten(const light_picture *self, int color);

/* The filter to scale it with. Unless one was asked for, a picture that is brighter than white gets
 * one that does not ring, since a lamp would get a black rim. */
spate_filter light_filter(const task *job, const light_picture *self, spate_filter filter);

/* Runs an operation on each of the first `planes`, as an array. NaN is missing data, and padding
 * has no light. */
gboolean light_run(task *job, const spate_op *op, const void *params, const light_picture *from,
                   const light_picture *to, int planes, GError **error);

/* Writes the task's result, which takes the source's metadata and primaries. */
gboolean light_write(task *job, const light_picture *self, picture *source, GError **error);

#endif
