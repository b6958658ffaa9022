/* Each thread takes a tile through every step, between two buffers that stay in its cache. A step
 * runs on the tile and the halo that later steps read, and its own. It takes the halo's edges for
 * the picture's, which spoils only pixels that are not read again. */
#include <omp.h>

#include "core/cpu.h"
#include "fuse/fusion.h"
#include "pixel/image.h"

enum {
    TILE_ROW_BYTES = 4096,
    /* A tile is taller for a wider halo, but not so tall that a thread has none. */
    LEAST_ROWS = 64,
    ROWS_PER_HALO = 32,
};

typedef struct tiling {
    const spate_link *links;
    int count;
    int halos[SPATE_MAX_STEPS + 1]; /* of each step's input; even, to start on whole chroma */
    spate_size frame, tile;
    size_t buffer_size;
} tiling;

typedef struct region {
    int x, y, width, height;
} region;

static region region_of(const tiling *self, int x, int y, int halo)
{
    const int left = spate_max(x - halo, 0), top = spate_max(y - halo, 0);
    return (region){left, top, spate_min(x + self->tile.width + halo, self->frame.width) - left,
                    spate_min(y + self->tile.height + halo, self->frame.height) - top};
}

/* Of an image that covers `whole`. */
static spate_image part_of(const spate_image *image, region whole, region part)
{
    return spate_image_part(image, part.x - whole.x, part.y - whole.y, part.width, part.height);
}

static spate_status run_tile(const tiling *self, spate_context *context, uint8_t *buffers, int x,
                             int y, spate_error *error)
{
    const region frame = {0, 0, self->frame.width, self->frame.height};
    const region tile = region_of(self, x, y, 0);
    const spate_image dst = part_of(&self->links[self->count - 1].call.out.image, frame, tile);
    spate_image image = self->links->call.in[0].image;
    region covered = frame;
    for (int i = 0; i < self->count; i++) {
        const region own = region_of(self, x, y, self->halos[i]);
        spate_call call = self->links[i].call;
        call.context = context;
        call.tile.x = own.x, call.tile.y = own.y;
        call.tile.frame_width = frame.width, call.tile.frame_height = frame.height;
        call.in[0].image = part_of(&image, covered, own);
        if (i == self->count - 1 && self->halos[i] == 0) {
            call.out.image = dst;
            return self->links[i].op->run(&call, error);
        }
        call.out.image = spate_image_part(&call.out.image, 0, 0, own.width, own.height);
        spate_image_lay_out(&call.out.image, buffers + (size_t)(i % 2) * self->buffer_size);
        SPATE_TRY(self->links[i].op->run(&call, error));
        image = call.out.image, covered = own;
    }
    image = part_of(&image, covered, tile);
    return spate_image_copy_planes(context, &image, &dst, 0, error);
}

static tiling plan_tiles(const spate_link *links, int count)
{
    tiling self = {links, count, .frame = {links->call.out.width, links->call.out.height}};
    int pixel_bytes = 1;
    for (int i = count - 1; i >= 0; i--) {
        const spate_format_info *format = spate_format_describe(links[i].call.out.image.format);
        pixel_bytes = spate_max(pixel_bytes, spate_pixel_bytes(format->pixel));
        self.halos[i] =
            self.halos[i + 1] + (int)spate_align((size_t)links[i].op->reach(&links[i].call), 2);
    }
    const int across = spate_divide_up(self.frame.width * pixel_bytes, TILE_ROW_BYTES);
    self.tile.width = (int)spate_align((size_t)spate_divide_up(self.frame.width, across), 64);
    const int share =
        spate_divide_up(self.frame.height * across, links->call.context->params.threads);
    const int rows = spate_min(ROWS_PER_HALO * self.halos[0], share);
    self.tile.height = (int)spate_align((size_t)spate_max(rows, LEAST_ROWS), 2);
    for (int i = 0; i < count; i++) {
        spate_image largest = {links[i].call.out.image.format, self.tile.width + 2 * self.halos[i],
                               self.tile.height + 2 * self.halos[i]};
        const size_t size = spate_image_lay_out(&largest, NULL);
        self.buffer_size = size > self.buffer_size ? size : self.buffer_size;
    }
    return self;
}

spate_status spate_fuse_tiles(const spate_link *links, int count, spate_error *error)
{
    spate_context *context = links->call.context, *contexts = NULL;
    SPATE_REQUIRE(links->call.in[0].memory == SPATE_MEMORY_HOST &&
                      links[count - 1].call.out.memory == SPATE_MEMORY_HOST,
                  error, "device memory needs the CUDA backend");
    const tiling self = plan_tiles(links, count);
    const int across = spate_divide_up(self.frame.width, self.tile.width);
    const int tiles = across * spate_divide_up(self.frame.height, self.tile.height);
    const int threads = spate_min(context->params.threads, tiles);
    const size_t share = 2 * self.buffer_size;
    SPATE_TRY(spate_cpu_thread_contexts(context, &contexts, error));
    SPATE_TRY(spate_buffer_reserve(context, &context->spare_rows, (size_t)threads * share, error));

    spate_error failure = {SPATE_OK};
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int i = 0; i < tiles; i++) {
        const int thread = omp_get_thread_num();
        uint8_t *buffers = (uint8_t *)context->spare_rows.data + (size_t)thread * share;
        spate_error reason;
        if (run_tile(&self, &contexts[thread], buffers, i % across * self.tile.width,
                     i / across * self.tile.height, &reason) != SPATE_OK) {
#pragma omp critical
            failure = reason;
        }
    }
    return failure.status ? SPATE_FAIL(error, failure.status, "%s", failure.message) : SPATE_OK;
}
