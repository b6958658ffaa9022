#include "pixel/raw.h"

int spate_raw_pairs(const spate_image *src, const spate_image *dst, int field, spate_rgba outside,
                    spate_raw_pair pairs[SPATE_MAX_COMPONENTS])
{
    const spate_color_view view = spate_color_writer(src);
    const spate_rgb color = spate_color_convert(&view, outside.rgb);
    const float levels[] = {color.r, color.g, color.b, outside.alpha * view.top};
    spate_component from[SPATE_MAX_COMPONENTS], to[SPATE_MAX_COMPONENTS];
    const int count = spate_image_components(src, field, from);
    spate_image_components(dst, field, to);
    to[0].width = spate_stored_pixels(view.pixel, dst->width);
    for (int i = 0; i < count; i++) {
        pairs[i] = (spate_raw_pair){from[i], to[i], view.has_alpha, i > 0, view.shift};
        for (int c = 0; c < from[i].channels; c++)
            pairs[i].outside.at[c] = spate_color_level(levels[from[i].roles[c]], view.top)
                                     << view.shift;
    }
    return count;
}
