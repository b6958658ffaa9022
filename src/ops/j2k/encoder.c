#include "ops/j2k/encoder.h"

#include <stdlib.h>

#include "ops/j2k/markers.h"
#include "ops/j2k/truncation.h"

/* DCI's limits on a frame and on one component, in bits a second. */
#define CINEMA_RATE 250e6
#define CINEMA_COMPONENT_RATE 200e6

spate_status spate_j2k_create(spate_j2k **encoder, spate_context *context, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(j2k, "cuda");
    SPATE_REQUIRE(encoder, error, "encoder is NULL");
    *encoder = NULL;
    SPATE_REQUIRE(context, error, "context is NULL");
    const void *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, &kernels, error));
    if (!(*encoder = malloc(sizeof(**encoder))))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for an encoder");
    **encoder = (spate_j2k){context, kernels};
    return SPATE_OK;
}

void spate_j2k_destroy(spate_j2k *self)
{
    if (!self)
        return;
    spate_buffer_release(self->context, &self->memory);
    spate_buffer_release(self->context, &self->packets);
    spate_buffer_release(self->context, &self->device_source);
    spate_free(self->context, SPATE_MEMORY_HOST, self->host_memory.data);
    spate_free(self->context, SPATE_MEMORY_HOST, self->output.data);
    spate_free(self->context, SPATE_MEMORY_HOST, self->pinned_source.data);
    free(self);
}

spate_status j2k_reserve_on_host(spate_j2k *self, spate_buffer *buffer, size_t size,
                                 spate_error *error)
{
    if (size <= buffer->size)
        return SPATE_OK;
    spate_free(self->context, SPATE_MEMORY_HOST, buffer->data);
    *buffer = (spate_buffer){0};
    SPATE_TRY(spate_alloc(self->context, SPATE_MEMORY_HOST, size, &buffer->data, error));
    buffer->size = size;
    return SPATE_OK;
}

spate_status j2k_fetch(spate_j2k *self, void *host, const void *from, size_t size,
                       spate_error *error)
{
    const spate_plane src = spate_bytes_read(from, size, self->context->kernel_memory);
    const spate_plane dst = spate_bytes_written(host, size, SPATE_MEMORY_HOST);
    return self->context->backend.copy(self->context, &src, &dst, error);
}

static spate_status send(spate_j2k *self, void *to, const void *host, size_t size,
                         spate_error *error)
{
    const spate_plane src = spate_bytes_read(host, size, SPATE_MEMORY_HOST);
    const spate_plane dst = spate_bytes_written(to, size, self->context->kernel_memory);
    return self->context->backend.copy(self->context, &src, &dst, error);
}

spate_status j2k_finish(spate_j2k *self, spate_status status, spate_error *error)
{
    SPATE_TRY(self->context->backend.end(self->context, status, error));
    return self->context->backend.wait(self->context, 0, error);
}

static bool same_shape(const j2k_shape *a, const j2k_shape *b)
{
    const spate_j2k_components *x = &a->components, *y = &b->components;
    return a->width == b->width && a->height == b->height && a->profile == b->profile &&
           x->count == y->count && x->depth == y->depth && x->has_alpha == y->has_alpha &&
           x->is_stored == y->is_stored && x->is_yuv == y->is_yuv && x->halved_x == y->halved_x &&
           x->halved_y == y->halved_y;
}

/* Lays out a picture of a new shape, and finds memory for it. */
static spate_status prepare(spate_j2k *self, const j2k_shape *shape, spate_error *error)
{
    self->layout.shape.width = 0;
    j2k_layout layout = j2k_lay_out(shape);
    j2k_divide(&layout, NULL, NULL);
    const int most_passes =
        shape->profile == SPATE_J2K_LOSSLESS ? 1 : j2k_pass_count(layout.most_planes, 0);
    const size_t blocks = (size_t)layout.block_count, packets = (size_t)layout.packet_count;

    /* The first four are on the host too, in the same order. */
    enum {
        SUMS,
        BLOCKS,
        PACKETS,
        LENGTHS,
        SAMPLES,
        CODED,
        POINTS,
        BYTES,
        PARTS
    };
    const size_t sizes[PARTS] = {
        [SUMS] = sizeof(j2k_sums),
        [BLOCKS] = (blocks + 1) * sizeof(j2k_block),
        [PACKETS] = packets * sizeof(j2k_packet),
        [LENGTHS] = packets * sizeof(uint32_t),
        [SAMPLES] = (size_t)shape->components.count * layout.pitch * sizeof(float),
        [CODED] = blocks * sizeof(j2k_coded),
        [POINTS] = blocks * (size_t)most_passes * sizeof(j2k_point),
        [BYTES] = layout.byte_count,
    };
    void *parts[PARTS], *host[SAMPLES];
    SPATE_TRY(spate_buffer_divide(self->context, &self->memory, PARTS, sizes, parts, error));
    const uint8_t *base = parts[SUMS];
    const size_t shared_size = (size_t)((uint8_t *)parts[SAMPLES] - base);
    SPATE_TRY(j2k_reserve_on_host(self, &self->host_memory, shared_size, error));
    for (int i = 0; i < SAMPLES; i++)
        host[i] = (uint8_t *)self->host_memory.data + ((uint8_t *)parts[i] - base);
    memset(host[SUMS], 0, shared_size);
    j2k_divide(&layout, host[BLOCKS], host[PACKETS]);
    SPATE_TRY(self->context->backend.begin(self->context, NULL, 0, error));
    SPATE_TRY(j2k_finish(self, send(self, parts[SUMS], host[SUMS], shared_size, error), error));

    self->layout = layout;
    self->samples = parts[SAMPLES];
    self->sums = parts[SUMS], self->host_sums = host[SUMS];
    self->lengths = parts[LENGTHS], self->host_lengths = host[LENGTHS];
    self->host_packets = host[PACKETS];
    self->frame = (j2k_frame){
        .samples = self->samples,
        .blocks = parts[BLOCKS],
        .host_blocks = host[BLOCKS],
        .packets = parts[PACKETS],
        .coded = parts[CODED],
        .points = parts[POINTS],
        .bytes = parts[BYTES],
        .overflow = &self->sums->overflow,
        .block_count = layout.block_count,
        .packet_count = layout.packet_count,
        .most_passes = most_passes,
        .side = 1 << layout.block_bits,
        .is_lossless = shape->profile == SPATE_J2K_LOSSLESS,
    };
    return SPATE_OK;
}

/* The sum of squared errors before a decoder rounds its samples, for a PSNR after that. */
static double error_for(const j2k_shape *shape, double quality)
{
    const double top = (1 << shape->components.depth) - 1;
    const double wanted = top * top / pow(10, quality / 10);
    /* Rounding adds a twelfth to large errors, and hides small ones. They are taken to be normal.
     */
    double low = 0, high = wanted + 1;
    for (int i = 0; i < 40 && wanted < 1; i++) {
        const double variance = (low + high) / 2;
        double rounded = 0;
        for (int k = 1; k < 10; k++)
            rounded += (2 * k - 1) * erfc((k - 0.5) / sqrt(2 * variance));
        *(rounded > wanted ? &high : &low) = variance;
    }
    return (wanted < 1 ? low : wanted - 1.0 / 12) * shape->width * shape->height *
           shape->components.count;
}

static spate_status find_budget(const j2k_file *file, j2k_budget *budget, spate_error *error)
{
    const spate_j2k_params *params = file->params;
    const j2k_layout *layout = file->layout;
    const double overhead =
        (double)j2k_header_size(file) + layout->parts * J2K_PART_HEADER + J2K_TRAILER;
    double bytes = fmin(params->bytes, SPATE_J2K_MAX_BYTES), component_bytes = bytes;
    if (spate_j2k_is_cinema(params->profile)) {
        /* Cinemas play 23.976 and its like at the whole rate. */
        const double fps = params->fps == SPATE_AUTO ? 24 : fmax(ceil(params->fps), 24);
        bytes = fmin(bytes, CINEMA_RATE / 8 / fps);
        component_bytes = CINEMA_COMPONENT_RATE / 8 / fps - 2 * J2K_PART_HEADER;
    }
    SPATE_REQUIRE(bytes >= overhead + layout->packet_count, error,
                  "bytes is %.0f, and this picture's headers alone take %.0f", floor(bytes),
                  overhead + layout->packet_count);
    *budget = (j2k_budget){(uint64_t)(bytes - overhead), (uint64_t)component_bytes};

    if (params->quality != SPATE_AUTO)
        budget->error = error_for(&layout->shape, params->quality);
    else if (params->profile == SPATE_J2K_LOSSY && params->bytes == SPATE_AUTO)
        budget->error = error_for(&layout->shape, SPATE_J2K_DEFAULT_QUALITY);
    return SPATE_OK;
}

/* Turns the packets' lengths into their positions, and returns the size of the output. */
static size_t place_packets(spate_j2k *self, j2k_file *file)
{
    size_t position = j2k_header_size(file);
    for (int part = 0, i = 0; part < self->layout.parts; part++) {
        const size_t start = position;
        position += J2K_PART_HEADER;
        for (; i < self->layout.packet_count && self->host_packets[i].part == part; i++) {
            const uint32_t length = self->host_lengths[i];
            self->host_lengths[i] = (uint32_t)position;
            position += length;
        }
        file->part_lengths[part] = (uint32_t)(position - start);
    }
    return position + J2K_TRAILER;
}

static spate_status queue_packets(spate_j2k *self, const j2k_cut *cut, size_t size,
                                  spate_error *error)
{
    const j2k_write_plan plan = {self->frame, *cut, self->lengths, self->packets.data};
    SPATE_TRY(send(self, self->lengths, self->host_lengths,
                   (size_t)self->layout.packet_count * sizeof(*self->lengths), error));
    SPATE_TRY(self->kernels->write(self->context, &plan, error));
    return j2k_fetch(self, self->output.data, plan.output, size, error);
}

static spate_status write_output(spate_j2k *self, j2k_file *file, const j2k_cut *cut, size_t *size,
                                 spate_error *error)
{
    const size_t length = place_packets(self, file);
    if (length > SPATE_J2K_MAX_BYTES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "the codestream would take %zu bytes, past the limit of %d", length,
                          SPATE_J2K_MAX_BYTES);
    /* A power of two, so that frames of different sizes soon stop growing it. */
    const size_t room = (size_t)1 << j2k_bit_length((uint32_t)length);
    SPATE_TRY(j2k_reserve_on_host(self, &self->output, room, error));
    SPATE_TRY(spate_buffer_reserve(self->context, &self->packets, room, error));
    SPATE_TRY(self->context->backend.begin(self->context, NULL, 0, error));
    SPATE_TRY(j2k_finish(self, queue_packets(self, cut, length, error), error));
    j2k_write_markers(file, self->output.data);
    *size = length;
    return SPATE_OK;
}

spate_status spate_j2k_encode(spate_j2k *self, const spate_image *src,
                              const spate_j2k_params *given, const uint8_t **data, size_t *size,
                              spate_error *error)
{
    SPATE_REQUIRE(self && data && size, error, "%s is NULL",
                  !self   ? "encoder"
                  : !data ? "data"
                          : "size");
    spate_j2k_params params;
    SPATE_TRY(spate_schema_import(&spate_j2k_schema, &params, given, error));
    j2k_source source;
    SPATE_TRY(j2k_describe_source(&source, src, &params, error));
    const j2k_shape shape = {src->width, src->height, params.profile,
                             spate_j2k_components_of(src, &params)};
    if (!same_shape(&shape, &self->layout.shape))
        SPATE_TRY(prepare(self, &shape, error));
    j2k_file file = {&self->layout, src, &params};
    j2k_budget budget;
    SPATE_TRY(find_budget(&file, &budget, error));

    SPATE_TRY(j2k_begin(self, &source, error));
    SPATE_TRY(self->context->backend.end(self->context, j2k_analyse(self, &source, &params, error),
                                         error));
    j2k_cut cut;
    SPATE_TRY(j2k_control_rate(self, &budget, &cut, error));
    SPATE_TRY(write_output(self, &file, &cut, size, error));
    *data = self->output.data;
    return SPATE_OK;
}
