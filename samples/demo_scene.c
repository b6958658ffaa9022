/* Draws the demo's input as a PNG: shaded spheres on a chequered floor in haze, or before an
 * unevenly lit green screen. */
#include <math.h>
#include <png.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    WIDTH = 1280,
    HEIGHT = 720,
    SUBSAMPLES = 3
};

typedef struct vector {
    double x, y, z;
} vector;

static const struct {
    vector centre, colour;
    double radius;
} spheres[] = {
    {{-1.9, -0.3, 5.2}, {0.85, 0.2, 0.15}, 0.7},
    {{0.1, 0, 6}, {0.9, 0.75, 0.3}, 1},
    {{1.7, -0.5, 4.4}, {0.2, 0.35, 0.85}, 0.5},
};

static double dot(vector a, vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static vector along(vector origin, vector direction, double distance)
{
    return (vector){origin.x + direction.x * distance, origin.y + direction.y * distance,
                    origin.z + direction.z * distance};
}

/* The nearest sphere that the ray meets within *distance, or -1. */
static int hit(vector origin, vector direction, double *distance)
{
    int nearest = -1;
    for (int i = 0; i < (int)(sizeof(spheres) / sizeof(*spheres)); i++) {
        const vector offset = along(spheres[i].centre, origin, -1);
        const double middle = dot(offset, direction);
        const double depth = pow(spheres[i].radius, 2) - dot(offset, offset) + middle * middle;
        if (depth > 0 && middle > sqrt(depth) && middle - sqrt(depth) < *distance) {
            *distance = middle - sqrt(depth);
            nearest = i;
        }
    }
    return nearest;
}

static vector trace(vector direction, bool screen)
{
    const vector zero = {0}, light = {-0.48, 0.8, -0.36}, haze = {0.75, 0.82, 0.9};
    double distance = direction.y < 0 ? -1 / direction.y : INFINITY;
    const int sphere = hit(zero, direction, &distance);
    if (screen && sphere < 0)
        return along(zero, (vector){0.15, 0.72, 0.25},
                     0.3 + 0.8 * dot(direction, (vector){-0.3, 0.3, 0.8}));
    if (isinf(distance))
        return haze;

    const vector point = along(zero, direction, distance);
    const double tile = (lround(point.x) + lround(point.z)) % 2 ? 0.75 : 0.45;
    vector normal = {0, 1, 0}, colour = {tile, tile, tile};
    if (sphere >= 0) {
        normal = along(zero, along(point, spheres[sphere].centre, -1), 1 / spheres[sphere].radius);
        colour = spheres[sphere].colour;
    }
    double to_light = INFINITY;
    const double lit = hit(point, light, &to_light) < 0 ? fmax(dot(normal, light), 0) : 0;
    const double clarity = exp(-distance * distance / 300);
    return along(along(zero, haze, 1 - clarity), colour, clarity * (0.3 + 0.7 * lit));
}

static vector shade_pixel(int x, int y, bool screen)
{
    vector sum = {0};
    for (int row = 0; row < SUBSAMPLES; row++) {
        for (int column = 0; column < SUBSAMPLES; column++) {
            const vector ray = {x + (column + 0.5) / SUBSAMPLES - WIDTH / 2.0,
                                HEIGHT * 0.4 - y - (row + 0.5) / SUBSAMPLES, WIDTH * 0.85};
            sum = along(sum, trace(along((vector){0}, ray, 1 / sqrt(dot(ray, ray))), screen),
                        255.0 / (SUBSAMPLES * SUBSAMPLES));
        }
    }
    return sum;
}

int main(int argc, char **argv)
{
    const bool screen = argc == 3 && strcmp(argv[2], "green") == 0;
    if (argc != 2 + screen) {
        fprintf(stderr, "usage: %s OUT.png [green]\n", argv[0]);
        return 2;
    }
    static uint8_t pixels[HEIGHT][WIDTH][3];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const vector colour = shade_pixel(x, y, screen);
            pixels[y][x][0] = (uint8_t)lround(colour.x);
            pixels[y][x][1] = (uint8_t)lround(colour.y);
            pixels[y][x][2] = (uint8_t)lround(colour.z);
        }
    }
    png_image file = {
        .version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGB};
    if (png_image_write_to_file(&file, argv[1], 0, pixels, 0, NULL))
        return 0;
    fprintf(stderr, "%s: %s\n", argv[1], file.message);
    return 1;
}
