/* The inside of a scene: which bands of which files make each window. */
#ifndef SPATE_GEO_SCENE_SCENE_H
#define SPATE_GEO_SCENE_SCENE_H

#include "geo/cameras/frame.h"
#include "geo/cameras/match.h"
#include "geo/products/product.h"
#include "geo/raster/inflate.h"
#include "geo/sandbox/input.h"
#include "geo/scene/gpu_bands.h"

/* A pixel centre of the scene, at n + 0.5, lies at start + (n + 0.5) * step in a file. */
typedef struct spate_axis {
    double start, step;
    int size; /* the file's */
} spate_axis;

typedef struct spate_file {
    const char *path, *alias;
    GDALDatasetH dataset; /* only while the scene is being opened */
    spate_axis x, y;
    bool resampled;
    spate_frame *frame; /* the calibration of a camera's raw frame, or NULL */
    spate_grid
        aligned; /* a frame's values on the scene's grid, or empty if it is read in windows */

    bool suits_gpu;
    gsize is_loaded;
    GBytes *contents; /* for the GPU, or NULL */
} spate_file;

typedef enum spate_use {
    SPATE_USE_BAND,
    SPATE_USE_CLOUD_MASK,
    /* These are combined into the alpha plane. */
    SPATE_USE_ALPHA,
    SPATE_USE_GDAL_MASK, /* of the band */
    SPATE_USE_BLOCKS,    /* which of the band's blocks are stored */
} spate_use;

typedef struct spate_scene_layer {
    int file, number;
    spate_use use;
    spate_role role;  /* of a band of an index */
    const char *name; /* of that, in messages */
} spate_scene_layer;

/* A file as one reader has it open. */
typedef struct spate_handle {
    GDALDatasetH dataset;
    spate_inflater *inflater;
} spate_handle;

struct spate_scene {
    spate_scene_info info;
    const spate_index_info *index; /* NULL for a raster as it is stored */
    spate_index_info own_index;    /* which that points to */
    GArray *files, *layers;        /* the bands come first */
    spate_bands bands;             /* with types and calibrations, but no pixels */
    int windows_across, chunk_rows;
    GAsyncQueue *idle; /* unused arrays of handles: one for each file, then an empty one */
    GArray *choices;
    GPtrArray *warnings;
    spate_sandbox *sandbox;
    GHashTable *catalogs; /* of files outside the product, by path, while it is being opened */
    GStringChunk *text;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_scene, spate_scene_close)

static inline spate_file *spate_scene_file(const spate_scene *scene, int file)
{
    return &g_array_index(scene->files, spate_file, file);
}

static inline GDALRasterBandH spate_layer_band(const spate_scene *scene,
                                               const spate_scene_layer *layer)
{
    return GDALGetRasterBand(spate_scene_file(scene, layer->file)->dataset, layer->number);
}

/* scene.c */
const char *spate_scene_print(spate_scene *scene, const char *format, ...) G_GNUC_PRINTF(2, 3);
void spate_scene_note(spate_scene *scene, const char *subject, const char *value,
                      const char *source);
/* Opens the file unless it is open already, and sets `file` to its number. */
spate_status spate_scene_add_file(spate_scene *scene, const spate_product *product,
                                  const char *path, int *file, spate_error *error);

/* A band that has been chosen for a role. */
typedef struct spate_chosen {
    spate_scene_layer layer;
    const spate_product *product;
    spate_member member;
    bool is_given; /* by the user */
} spate_chosen;

/* bands.c, frames.c, scales.c and masks.c. Each notes what it chose. */
spate_status spate_choose_band(spate_scene *scene, const spate_product *product, spate_role role,
                               const char *given, spate_chosen *chosen, spate_error *error);
spate_status spate_choose_frames(spate_scene *scene, const spate_chosen *bands,
                                 const spate_ndvi_params *params, bool *are_frames,
                                 spate_error *error);
spate_status spate_choose_scales(spate_scene *scene, const spate_chosen *bands,
                                 const spate_ndvi_params *params, spate_error *error);
spate_status spate_choose_masks(spate_scene *scene, const spate_chosen *bands,
                                const spate_ndvi_params *params, spate_error *error);

/* frames.c. Reads a capture's frames whole, and brings them onto the pixels of one of them. */
spate_status spate_scene_align_frames(spate_scene *scene, int grid, spate_error *error);

/* bands.c. Finds a band without making it a layer. */
bool spate_find_band(spate_scene *scene, const spate_product *product, spate_role role,
                     spate_chosen *found);

/* The band that a VRT's band takes its samples from. */
spate_status spate_find_source(spate_scene *scene, const spate_chosen *band,
                               const spate_vrt_source *source, spate_chosen *found,
                               spate_error *error);

/* grid.c. Places every file on the finest grid and cuts that into windows. `finest` gets its
 * file. */
spate_status spate_scene_lay_out(spate_scene *scene, int *finest, spate_error *error);

/* gpu_bands.c. Replaces the planes of the bands that it decodes. */
void spate_gpu_bands_decode(spate_gpu_bands *self, spate_window window, spate_bands *planes);

/* read.c */
size_t spate_scene_place(const spate_scene *scene, spate_window window, void *memory,
                         spate_bands *bands);
/* Fills a frame's `aligned` with its calibrated values, still on its own pixels. */
spate_status spate_scene_load_frame(spate_scene *scene, int file, spate_error *error);
void spate_close_handles(gpointer handles);

#endif
