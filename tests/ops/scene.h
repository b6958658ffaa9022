/* A soft-edged disc of skin before an unevenly lit green screen, in any format. */
#ifndef SPATE_TESTS_SCENE_H
#define SPATE_TESTS_SCENE_H

#include "support/canvas.h"

typedef struct scene {
    double centre;   /* across, as a share of the width */
    double exposure; /* of the screen */
    double noise;    /* the most, as a share of white */
} scene;

typedef struct color {
    double r, g, b, alpha;
} color;

extern const color scene_skin;

double scene_alpha(const scene *self, const spate_image *image, int x, int y);
void scene_draw(const scene *self, const spate_image *image, uint32_t *seed);

/* By the standards' formulas, with the nearest chroma sample. */
color color_at(const spate_image *image, int x, int y);

/* The greatest difference of two colours when each lies over mid grey, in 8-bit levels. */
double composite_difference(color a, color b);

#endif
