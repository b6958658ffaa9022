#include "ops/scene.h"

const color scene_skin = {0.85, 0.65, 0.55, 1};

typedef struct coding {
    double red, blue, black, span, chroma_span, neutral, top;
} coding;

static coding coding_of(const spate_image *image)
{
    static const double weights[][2] = {
        {0.299, 0.114}, {0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}};
    const double *k =
        weights[image->matrix || image->height <= 576 ? image->matrix : SPATE_MATRIX_BT709];
    const double unit = ldexp(1, format_depth(image->format) - 8), top = 256 * unit - 1;
    if (image->range == SPATE_RANGE_LIMITED || (!image->range && format_has(image->format, 'U')))
        return (coding){k[0], k[1], 16 * unit, 219 * unit, 224 * unit, 128 * unit, top};
    return (coding){k[0], k[1], 0, top, top, 128 * unit, top};
}

static void put(const spate_image *image, char channel, int x, int y, double level)
{
    if (format_has(image->format, channel))
        set_sample(image, channel, x, y, (int)lround(level));
}

double scene_alpha(const scene *self, const spate_image *image, int x, int y)
{
    const double distance =
        hypot((x + 0.5) / image->width - self->centre, (y + 0.5) / image->height - 0.5);
    return fmin(fmax((0.3 - distance) / 0.06, 0), 1);
}

void scene_draw(const scene *self, const spate_image *image, uint32_t *seed)
{
    const coding code = coding_of(image);
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < image->width; x++) {
            const double alpha = scene_alpha(self, image, x, y);
            const double lit = (1 - alpha) * self->exposure * (1 - 0.3 * x / image->width);
            double rgb[] = {alpha * scene_skin.r + lit * 0.15, alpha * scene_skin.g + lit * 0.75,
                            alpha * scene_skin.b + lit * 0.25};
            for (int i = 0; i < 3; i++) {
                rgb[i] += self->noise * (random_below(seed, 2001) / 1000.0 - 1);
                put(image, "RGB"[i], x, y, code.black + code.span * rgb[i]);
            }
            const double luma =
                code.red * rgb[0] + (1 - code.red - code.blue) * rgb[1] + code.blue * rgb[2];
            put(image, 'Y', x, y, code.black + code.span * luma);
            put(image, 'A', x, y, code.top);
            if (format_has(image->format, 'A') || image->format == SPATE_FORMAT_I444 ||
                x % 2 == 0) {
                put(image, 'U', x, y,
                    code.neutral + code.chroma_span * (rgb[2] - luma) / (2 - 2 * code.blue));
                put(image, 'V', x, y,
                    code.neutral + code.chroma_span * (rgb[0] - luma) / (2 - 2 * code.red));
            }
        }
    }
}

color color_at(const spate_image *image, int x, int y)
{
    const coding code = coding_of(image);
    const double alpha =
        format_has(image->format, 'A') ? sample_at(image, 'A', x, y) / code.top : 1;
    if (format_has(image->format, 'R'))
        return (color){(sample_at(image, 'R', x, y) - code.black) / code.span,
                       (sample_at(image, 'G', x, y) - code.black) / code.span,
                       (sample_at(image, 'B', x, y) - code.black) / code.span, alpha};
    const double luma = (sample_at(image, 'Y', x, y) - code.black) / code.span;
    if (!format_has(image->format, 'U'))
        return (color){luma, luma, luma, 1};
    const double r =
        luma + (2 - 2 * code.red) * (sample_at(image, 'V', x, y) - code.neutral) / code.chroma_span;
    const double b = luma + (2 - 2 * code.blue) * (sample_at(image, 'U', x, y) - code.neutral) /
                                code.chroma_span;
    return (color){r, (luma - code.red * r - code.blue * b) / (1 - code.red - code.blue), b, alpha};
}

double composite_difference(color a, color b)
{
    const double red = (a.r - 0.5) * a.alpha - (b.r - 0.5) * b.alpha;
    const double green = (a.g - 0.5) * a.alpha - (b.g - 0.5) * b.alpha;
    const double blue = (a.b - 0.5) * a.alpha - (b.b - 0.5) * b.alpha;
    return 255 * fmax(fmax(fabs(red), fabs(green)), fabs(blue));
}
