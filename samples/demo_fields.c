/* Writes the demo's multispectral scene: farmland with irrigated circles and a river. */
#include <spate/geo.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WIDTH = 1200,
    HEIGHT = 800,
    PLOT = 100,
};

static const char header[] =
    "<VRTDataset rasterXSize='1200' rasterYSize='800'>"
    "<SRS>EPSG:32614</SRS><GeoTransform>300000, 8, 0, 4200000, 0, -8</GeoTransform>"
    "<VRTRasterBand "
    "dataType='UInt16'><Description>red</Description><Scale>1e-4</Scale></VRTRasterBand>"
    "<VRTRasterBand "
    "dataType='UInt16'><Description>nir</Description><Scale>1e-4</Scale></VRTRasterBand>"
    "</VRTDataset>";

/* From 0 to 1. */
static double noise(int x, int y)
{
    uint32_t bits = (uint32_t)x * 0x9e3779b1u ^ (uint32_t)y * 0x85ebca77u;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    return (double)((bits ^ bits >> 13) & 0xffff) / 0xffff;
}

/* The share of the ground that leaves hide. */
static double cover(int x, int y)
{
    const int column = x / PLOT + 1, row = y / PLOT + 1;
    const double dx = x % PLOT - PLOT / 2.0, dy = y % PLOT - PLOT / 2.0;
    const double patchy = 0.85 + 0.15 * sin(x / 23.0 + 2 * sin(y / 31.0)) * cos(y / 19.0);
    if (x % PLOT < 2 || y % PLOT < 2)
        return 0;
    if (noise(row, column) < 0.5)
        return patchy * noise(column, 2 * row + (dy > 0));
    return hypot(dx, dy) < PLOT / 2.0 - 3 ? patchy * (0.55 + 0.45 * noise(column, row)) : 0.05;
}

int main(int argc, char **argv)
{
    static uint16_t bands[2][HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const double from_river = fabs(y - 250 - 0.3 * x - 70 * sin(x / 90.0));
            const double leaves =
                (from_river < 32 ? 0.95 : cover(x, y)) * (0.9 + 0.1 * noise(x, y));
            bands[0][y][x] = (uint16_t)(from_river < 13 ? 500 : 2000 - 1700 * leaves);
            bands[1][y][x] = (uint16_t)(from_river < 13 ? 350 : 2500 + 2600 * leaves);
        }
    }

    const spate_geotiff_layout layout = {WIDTH, HEIGHT, SPATE_TYPE_UINT16, 2, header};
    spate_geotiff *file = NULL;
    spate_error error;
    const int failed =
        spate_geotiff_create(&file, argc == 2 ? argv[1] : NULL, &layout, NULL, 0, &error) ||
        spate_geotiff_write(file, (spate_window){0, 0, WIDTH, HEIGHT}, bands, &error) ||
        spate_geotiff_finish(file, NULL, NULL, NULL, &error);
    spate_geotiff_destroy(file);
    if (failed)
        fprintf(stderr, "demo-fields: %s\n", error.message);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
