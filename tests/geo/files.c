/* What the command and the elements cannot reach of libspate-geo's file functions. */
#include <spate/geo.h>
#include <stdio.h>
#include <unistd.h>

#include "support/backend.h"

static char folder[] = "/tmp/spate-test-XXXXXX";

static void enter_folder(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

TestSuite(geo_files, .init = enter_folder);

static const spate_geotiff_layout layout = {300, 2, SPATE_TYPE_INT16, 2};
static int16_t samples[2][2][300];

Test(geo_files, a_raster_is_read_as_it_was_written)
{
    for (int i = 0; i < 1200; i++)
        samples[i / 600][i / 300 % 2][i % 300] = (int16_t)(50 * i - 30000);
    spate_geotiff *file = NULL;
    assert_ok(spate_geotiff_create(&file, "a.tif", &layout, NULL, 0, &error));
    assert_ok(spate_geotiff_write(file, (spate_window){0, 0, 300, 2}, samples, &error));
    cr_assert_neq(access("a.tif", F_OK), 0);
    assert_ok(spate_geotiff_finish(file, NULL, NULL, NULL, &error));
    spate_geotiff_destroy(file);

    spate_scene *scene = NULL;
    assert_ok(spate_scene_open_raster(&scene, "a.tif", &error));
    const spate_scene_info *info = spate_scene_describe(scene);
    cr_assert(info->window_count == 1 && info->type == SPATE_TYPE_INT16 &&
              info->window_size == sizeof(samples));
    _Alignas(8) int16_t read[1200];
    assert_ok(spate_scene_read(scene, 0, read, NULL, &error));
    cr_assert_arr_eq(read, samples, sizeof(samples));
    assert_fails(spate_scene_read(scene, 1, read, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "no window 1");
    spate_scene_close(scene);
    cr_assert(unlink("a.tif") == 0 && rmdir(folder) == 0);
}

static int at_once(void *data)
{
    return 1;
}

Test(geo_files, a_search_can_be_given_up)
{
    spate_catalog *catalog = NULL;
    assert_fails(spate_catalog_search(&catalog, ".", NULL, NULL, at_once, NULL, &error),
                 SPATE_ERROR_ARGUMENT, "interrupted");
    cr_assert(!catalog && rmdir(folder) == 0);
}

Test(geo_files, a_cog_can_be_given_up)
{
    spate_geotiff_params params = spate_geotiff_defaults();
    params.cog = 1;
    static uint8_t pixels[600 * 600];
    spate_geotiff *file = NULL;
    assert_ok(spate_geotiff_create(&file, "a.tif",
                                   &(spate_geotiff_layout){600, 600, SPATE_TYPE_UINT8, 1}, &params,
                                   1, &error));
    assert_ok(spate_geotiff_write(file, (spate_window){0, 0, 600, 600}, pixels, &error));
    assert_fails(spate_geotiff_finish(file, NULL, at_once, NULL, &error), SPATE_ERROR_WRITE,
                 "a.tif");
    spate_geotiff_destroy(file);
    cr_assert_eq(rmdir(folder), 0, "something was left behind");
}

Test(geo_files, a_raster_with_a_hole_is_not_published)
{
    spate_geotiff *file = NULL;
    assert_ok(spate_geotiff_create(&file, "a.tif", &layout, NULL, 0, &error));
    assert_fails(spate_geotiff_write(file, (spate_window){0, 0, 100, 2}, samples, &error),
                 SPATE_ERROR_ARGUMENT, "not whole tiles");
    assert_ok(spate_geotiff_write(file, (spate_window){256, 0, 44, 2}, samples, &error));
    assert_fails(spate_geotiff_finish(file, NULL, NULL, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "88 of its 600 pixels");
    spate_geotiff_destroy(file);
    cr_assert_eq(rmdir(folder), 0, "something was left behind");
}
