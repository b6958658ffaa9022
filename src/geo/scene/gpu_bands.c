#include "geo/raster/nvjpeg2000.h"
#include "geo/scene/scene.h"

struct spate_gpu_bands {
    spate_nvjpeg2000 *of_role[SPATE_MAX_ROLES];
};

/* The band's file, if the GPU's samples could stand for it as they are; or NULL. */
static spate_file *suitable_file(const spate_scene *scene, int band)
{
    spate_file *file =
        spate_scene_file(scene, g_array_index(scene->layers, spate_scene_layer, band).file);
    return file->suits_gpu && !file->resampled && !file->frame && scene->index &&
                   scene->info.type == SPATE_TYPE_UINT16
               ? file
               : NULL;
}

double spate_private_scene_gpu_samples(const spate_scene *scene)
{
    int count = 0;
    for (int band = 0; band < scene->info.band_count; band++)
        count += suitable_file(scene, band) != NULL;
    return count && spate_nvjpeg2000_exists()
               ? (double)count * scene->info.width * scene->info.height
               : 0;
}

spate_gpu_bands *spate_private_gpu_bands_new(spate_scene *scene, spate_context *context)
{
    if (spate_context_backend(context) != SPATE_BACKEND_CUDA ||
        spate_private_scene_gpu_samples(scene) == 0)
        return NULL;
    spate_gpu_bands *self = g_new0(spate_gpu_bands, 1);
    for (int band = 0; band < scene->info.band_count; band++) {
        spate_file *file = suitable_file(scene, band);
        if (file && g_once_init_enter(&file->is_loaded)) {
            file->contents = spate_nvjpeg2000_load(file->path);
            g_once_init_leave(&file->is_loaded, 1);
        }
        if (file && file->contents)
            self->of_role[g_array_index(scene->layers, spate_scene_layer, band).role] =
                spate_nvjpeg2000_new(context, file->contents);
    }
    return self;
}

void spate_private_gpu_bands_free(spate_gpu_bands *self)
{
    for (int role = 0; self && role < SPATE_MAX_ROLES; role++)
        g_clear_pointer(&self->of_role[role], spate_nvjpeg2000_free);
    g_free(self);
}

void spate_gpu_bands_decode(spate_gpu_bands *self, spate_window window, spate_bands *planes)
{
    /* A band that has failed once is left to GDAL. */
    for (int role = 0; role < SPATE_MAX_ROLES; role++)
        if (self->of_role[role] &&
            !spate_nvjpeg2000_decode(self->of_role[role], window, &planes->bands[role].samples))
            g_clear_pointer(&self->of_role[role], spate_nvjpeg2000_free);
}
