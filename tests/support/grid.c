#include "support/grid.h"

enum {
    MARKER = 0xa5,
};

grid grid_new(spate_type type, int width, int height, int step, layout arrangement)
{
    const size_t bytes = spate_type_size(type),
                 row = ((size_t)(width - 1) * (size_t)step + 1) * bytes;
    const size_t lead = arrangement == LAYOUT_SKEWED ? bytes : 0;
    const size_t pitch = arrangement == LAYOUT_TIGHT    ? row
                         : arrangement == LAYOUT_SKEWED ? row + 3 * bytes
                                                        : spate_align(row, 64);
    grid self = {.size = lead + pitch * (size_t)(height - 1) + row};
    cr_assert_eq(posix_memalign((void **)&self.block, 64, self.size), 0);
    memset(self.block, MARKER, self.size);
    const bool bottom_up = arrangement == LAYOUT_BOTTOM_UP;
    self.host = self.given = (spate_array){
        type,
        width,
        height,
        SPATE_MEMORY_HOST,
        self.block + lead + (bottom_up ? pitch * (size_t)(height - 1) : 0),
        bottom_up ? -(ptrdiff_t)pitch : (ptrdiff_t)pitch,
        step,
    };
    return self;
}

void grid_free(grid *self)
{
    spate_free(self->context, SPATE_MEMORY_DEVICE, self->device_block);
    free(self->block);
}

static void *address_of(const grid *self, int x, int y)
{
    return (uint8_t *)self->host.data + y * self->host.stride +
           (size_t)x * (size_t)self->host.step * spate_type_size(self->host.type);
}

#define WITH_SAMPLE(statement)                                                    \
    do {                                                                          \
        switch (self->host.type) {                                                \
            WITH_TYPE(SPATE_TYPE_UINT8, uint8_t, statement);                      \
            WITH_TYPE(SPATE_TYPE_UINT16, uint16_t, statement);                    \
            WITH_TYPE(SPATE_TYPE_INT16, int16_t, statement);                      \
            WITH_TYPE(SPATE_TYPE_INT32, int32_t, statement);                      \
            WITH_TYPE(SPATE_TYPE_FLOAT16, uint16_t, statement); /* as its bits */ \
            WITH_TYPE(SPATE_TYPE_FLOAT32, float, statement);                      \
            WITH_TYPE(SPATE_TYPE_FLOAT64, double, statement);                     \
        }                                                                         \
    } while (0)
#define WITH_TYPE(name, Type, statement)       \
    case name: {                               \
        Type *sample = address_of(self, x, y); \
        statement;                             \
    } break

void grid_set(const grid *self, int x, int y, double value)
{
    WITH_SAMPLE(*sample = value);
}

double grid_get(const grid *self, int x, int y)
{
    double value = 0;
    WITH_SAMPLE(value = *sample);
    return value;
}

static void copy_block(const grid *self, bool to_device)
{
    for (size_t done = 0; done < self->size; done += SPATE_MAX_SIDE) {
        const int length =
            (int)(self->size - done < SPATE_MAX_SIDE ? self->size - done : SPATE_MAX_SIDE);
        const spate_image sides[] = {
            {SPATE_FORMAT_GRAY8, length, 1, SPATE_MEMORY_HOST, {self->block + done}, {length}},
            {SPATE_FORMAT_GRAY8,
             length,
             1,
             SPATE_MEMORY_DEVICE,
             {self->device_block + done},
             {length}},
        };
        assert_ok(spate_image_copy(self->context, &sides[!to_device], &sides[to_device], &error));
    }
}

void grid_send(grid *self, spate_context *context)
{
    if (spate_context_backend(context) != SPATE_BACKEND_CUDA)
        return;
    self->context = context;
    assert_ok(spate_alloc(context, SPATE_MEMORY_DEVICE, self->size, (void **)&self->device_block,
                          &error));
    copy_block(self, true);
    self->given.memory = SPATE_MEMORY_DEVICE;
    self->given.data = self->device_block + ((uint8_t *)self->host.data - self->block);
}

void grid_fetch(grid *self)
{
    if (self->device_block)
        copy_block(self, false);
}

void assert_grid_padding_kept(const grid *self)
{
    uint8_t *copy = memcpy(malloc(self->size), self->block, self->size);
    for (int y = 0; y < self->host.height; y++)
        for (int x = 0; x < self->host.width; x++)
            memset(copy + ((uint8_t *)address_of(self, x, y) - self->block), MARKER,
                   spate_type_size(self->host.type));
    size_t kept = 0;
    while (kept < self->size && copy[kept] == MARKER)
        kept++;
    free(copy);
    cr_assert_eq(kept, self->size, "byte %zu, which is padding, was written", kept);
}
