#include "ops/j2k/layout.h"

#include "ops/j2k/wavelet.h"

static int shift_up(int value, int bits)
{
    return (value + (1 << bits) - 1) >> bits;
}

spate_size j2k_level_size(const j2k_layout *layout, int component, int level)
{
    const j2k_shape *shape = &layout->shape;
    const bool is_chroma = component == 1 || component == 2;
    return (spate_size){shift_up(shape->width, level + (is_chroma && shape->components.halved_x)),
                        shift_up(shape->height, level + (is_chroma && shape->components.halved_y))};
}

static size_t level_area(const j2k_layout *layout, int level)
{
    const spate_size size = j2k_level_size(layout, 0, level);
    return spate_align((size_t)size.width * (size_t)size.height, 32);
}

/* The first level's output follows the component, whose place the later levels then take. */
size_t j2k_level_offset(const j2k_layout *layout, int level)
{
    size_t offset = level == 1 ? layout->pitch - level_area(layout, 0) : 0;
    for (int i = 2; i < level; i++)
        offset += level_area(layout, i - 1);
    return offset;
}

/* The energy of the 9/7 wavelet's basis function for a low or high coefficient, along one axis. */
static double basis_energy(int level, bool is_high)
{
    enum {
        LENGTH = 16 << J2K_LEVELS
    };
    double x[LENGTH] = {0}, energy = 0;
    x[LENGTH / 2 + (is_high ? 1 << level >> 1 : 0)] = 1;
    for (int gap = 1 << level >> 1; gap; gap /= 2)
        for (int step = 3; step >= 0; step--)
            for (int i = step & 1 ? 2 * gap : gap; i + gap < LENGTH; i += 2 * gap)
                x[i] -= j2k_lifting_factor(step) * (x[i - gap] + x[i + gap]);
    for (int i = 0; i < LENGTH; i++)
        energy += x[i] * x[i];
    return energy;
}

/* Steps are such that an error of one step costs the same in every subband: step² in the picture.
 */
static j2k_quantizer quantizer_of(const j2k_layout *layout, int level, int orientation, double step)
{
    const int highs = (orientation & 1) + (orientation >> 1);
    const int range = layout->shape.components.depth + highs;
    if (layout->shape.profile == SPATE_J2K_LOSSLESS)
        return (j2k_quantizer){range + layout->transforms_color, 0, 1, 1};

    const double energy =
        basis_energy(level, orientation & 1) * basis_energy(level, orientation >> 1);
    const double scaling = pow(J2K_K, 2 * (highs - level)); /* which the wavelet left out */
    const double wanted = step * scaling / sqrt(energy);
    const int power = ilogb(wanted), mantissa = (int)ldexp(wanted, 11 - power) - 2048;
    const double scale = scaling / ldexp(2048 + mantissa, power - 11);
    return (j2k_quantizer){range - power, mantissa, (float)scale,
                           (float)(energy / pow(scale * step, 2))};
}

static int band_level(const j2k_layout *layout, int band)
{
    return layout->levels - (band ? (band - 1) / 3 : 0);
}

static int band_orientation(int band)
{
    return band ? 1 + (band - 1) % 3 : J2K_LL;
}

static int band_planes(const j2k_layout *layout, int band)
{
    return layout->guard_bits + layout->bands[band].exponent - 1;
}

j2k_layout j2k_lay_out(const j2k_shape *shape)
{
    const bool is_cinema = spate_j2k_is_cinema(shape->profile);
    const bool is_4k = shape->profile == SPATE_J2K_CINEMA_4K;
    j2k_layout layout = {
        .shape = *shape,
        .guard_bits = shape->profile == SPATE_J2K_CINEMA_2K ? 1 : 2,
        .parts = is_4k       ? 6
                 : is_cinema ? 3
                             : 1,
        .block_bits = is_cinema ? 5 : 6,
        .transforms_color = shape->components.count >= 3 && !shape->components.is_stored,
    };
    const spate_size least = j2k_level_size(&layout, shape->components.count > 1, 0);
    layout.levels =
        spate_min(j2k_bit_length((uint32_t)spate_min(least.width, least.height)) - 1, 5 + is_4k);
    const size_t area = level_area(&layout, 0);
    size_t later_levels = 0;
    for (int level = 1; level < layout.levels; level++)
        later_levels += level_area(&layout, level);
    layout.pitch = area + (later_levels > area ? later_levels : area);

    const double step = is_cinema ? 1 : 0.25;
    for (int band = 0; band <= 3 * layout.levels; band++) {
        layout.bands[band] =
            quantizer_of(&layout, band_level(&layout, band), band_orientation(band), step);
        layout.most_planes = spate_max(layout.most_planes, band_planes(&layout, band));
    }
    /* The squares of the columns of the inverse ICT. */
    static const float color_weights[J2K_COMPONENTS] = {3, 3.258414f, 2.475594f, 1};
    for (int c = 0; c < J2K_COMPONENTS; c++)
        layout.weights[c] = (float)(step * step) * (layout.transforms_color ? color_weights[c] : 1);
    return layout;
}

/* A subband's blocks, in reading order. */
typedef struct block_grid {
    int first, columns, rows;
} block_grid;

typedef struct divider {
    j2k_layout *layout;
    j2k_block *blocks;
    j2k_packet *packets;
    block_grid grids[J2K_COMPONENTS][J2K_BANDS];
} divider;

/* In each plane a sample has one symbol at most. It has one sign, and four samples have one run
 * that ends early, which takes two more. A pass is padded to whole words. */
static size_t room_for(int width, int height, int planes)
{
    const int symbols = width * height * (2 * planes + 3) / 2 + 3 * 8 * planes;
    return spate_align((size_t)symbols / J2K_SYMBOLS_PER_BYTE + 32, 16);
}

static void divide_band(divider *self, int component, int band)
{
    j2k_layout *layout = self->layout;
    const int level = band_level(layout, band), orientation = band_orientation(band);
    const spate_size low = j2k_level_size(layout, component, level);
    const spate_size both = j2k_level_size(layout, component, spate_max(level - 1, 0));
    const int left = orientation & 1 ? low.width : 0, top = orientation >> 1 ? low.height : 0;
    const int width = left ? both.width - left : low.width;
    const int height = top ? both.height - top : low.height;
    const int bits = layout->block_bits, side = 1 << bits;
    self->grids[component][band] =
        (block_grid){layout->block_count, shift_up(width, bits), shift_up(height, bits)};

    const size_t origin = (size_t)component * layout->pitch + j2k_level_offset(layout, level);
    for (int y = 0; y < height; y += side)
        for (int x = 0; x < width; x += side, layout->block_count++) {
            const j2k_block block = {
                .first = origin + (size_t)(top + y) * (size_t)both.width + (size_t)(left + x),
                .offset = layout->byte_count,
                .stride = both.width,
                .scale = layout->bands[band].scale,
                .weight = layout->bands[band].weight * layout->weights[component],
                .width = (uint8_t)spate_min(width - x, side),
                .height = (uint8_t)spate_min(height - y, side),
                .orientation = (uint8_t)orientation,
                .component = (uint8_t)component,
            };
            layout->byte_count += room_for(block.width, block.height, band_planes(layout, band));
            if (self->blocks)
                self->blocks[layout->block_count] = block;
        }
}

static void add_packet(divider *self, int part, int component, int resolution, int column, int row)
{
    j2k_packet packet = {.component = (uint8_t)component, .part = (uint8_t)part};
    const int first = resolution ? 3 * resolution - 2 : 0;
    const int x = column * J2K_PRECINCT_SIDE, y = row * J2K_PRECINCT_SIDE;
    for (int band = first; band <= 3 * resolution; band++) {
        const block_grid *grid = &self->grids[component][band];
        packet.bands[band - first] = (j2k_precinct){
            grid->first + y * grid->columns + x,
            grid->columns,
            (uint8_t)spate_clamp(grid->columns - x, 0, J2K_PRECINCT_SIDE),
            (uint8_t)spate_clamp(grid->rows - y, 0, J2K_PRECINCT_SIDE),
            (uint8_t)band_planes(self->layout, band),
        };
    }
    if (self->packets)
        self->packets[self->layout->packet_count] = packet;
    self->layout->packet_count++;
}

/* LRCP, of B.12.1.1. */
static void order_by_resolution(divider *self)
{
    const j2k_layout *layout = self->layout;
    for (int resolution = 0; resolution <= layout->levels; resolution++)
        for (int c = 0; c < layout->shape.components.count; c++) {
            const spate_size size = j2k_level_size(layout, c, layout->levels - resolution);
            const int bits = j2k_precinct_bits(layout, resolution);
            for (int row = 0; row < shift_up(size.height, bits); row++)
                for (int column = 0; column < shift_up(size.width, bits); column++)
                    add_packet(self, 0, c, resolution, column, row);
        }
}

/* CPRL, of B.12.1.5, with a tile-part for each component. 4K has its last resolution in three more.
 */
static void order_by_component(divider *self)
{
    const j2k_layout *layout = self->layout;
    const int step = 1 << j2k_precinct_bits(layout, layout->levels);
    for (int part = 0; part < layout->parts; part++) {
        const int first = part < 3 ? 0 : layout->levels;
        const int last = layout->levels - (part + 3 < layout->parts);
        for (int y = 0; y < layout->shape.height; y += step)
            for (int x = 0; x < layout->shape.width; x += step)
                for (int resolution = first; resolution <= last; resolution++) {
                    const int bits =
                        j2k_precinct_bits(layout, resolution) + layout->levels - resolution;
                    if ((x | y) % (1 << bits) == 0)
                        add_packet(self, part, part % 3, resolution, x >> bits, y >> bits);
                }
    }
}

void j2k_divide(j2k_layout *layout, j2k_block *blocks, j2k_packet *packets)
{
    divider self = {layout, blocks, packets};
    layout->block_count = layout->packet_count = 0;
    layout->byte_count = 0;
    /* The blocks that take longest come first. */
    for (int band = 0; band <= 3 * layout->levels; band++)
        for (int c = 0; c < layout->shape.components.count; c++)
            divide_band(&self, c, band);
    if (blocks)
        blocks[layout->block_count] = (j2k_block){.offset = layout->byte_count};
    if (spate_j2k_is_cinema(layout->shape.profile))
        order_by_component(&self);
    else
        order_by_resolution(&self);
}
