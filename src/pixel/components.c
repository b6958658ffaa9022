#include "pixel/components.h"

static spate_grid grid_down(int halved, int field)
{
    const int rows = 1 << halved;
    return (spate_grid){field ? 2 * rows : rows, (float)rows * (field == 2 ? 1.5f : 0.5f)};
}

static spate_component component_of(const spate_image *image, const spate_color_view *view,
                                    int plane, int first, int channels, int field)
{
    const int halved_x = first ? view->halved_x : 0, halved_y = first ? view->halved_y : 0;
    spate_component self = {
        .data = image->data[plane],
        .stride = image->stride[plane],
        .width = (image->width + halved_x) >> halved_x,
        .height = (image->height + halved_y) >> halved_y,
        .channels = channels,
        .bytes = view->sample_bytes,
        .step = view->channels[first].step / channels,
        .alignment = view->alignment,
        .across = {1 << halved_x, halved_x && !view->is_cosited ? 1 : 0.5f},
        .down = grid_down(halved_y, field),
    };
    if (view->pixel == SPATE_PIXEL_2X8)
        self.offset = view->positions[first];
    for (int i = 0; i < channels; i++)
        self.roles[channels > 2 ? view->positions[i] / self.bytes : i] = (uint8_t)(first + i);
    return self;
}

int spate_image_components(const spate_image *frame, int field,
                           spate_component components[SPATE_MAX_COMPONENTS])
{
    const spate_image image = field ? spate_image_field(frame, field - 1) : *frame;
    const spate_color_view view = spate_color_reader(&image);
    const int planes = spate_format_describe(image.format)->planes;
    if (planes == 3) {
        for (int i = 0; i < 3; i++)
            components[i] = component_of(&image, &view, i, i, 1, field);
        return 3;
    }
    if (view.halved_x) {
        components[0] = component_of(&image, &view, 0, 0, 1, field);
        components[1] = component_of(&image, &view, planes - 1, 1, 2, field);
        return 2;
    }
    components[0] = component_of(&image, &view, 0, 0, spate_pixel_samples(view.pixel), field);
    return 1;
}
