#include "geo/zones/polygon.h"

typedef struct edge {
    spate_point top;
    double slope;   /* x over y */
    int first, end; /* the rows whose centres it spans */
} edge;

struct spate_polygon {
    int width, height;
    int left, top, right, bottom;
    /* Once filling starts: the finished edges, the active ones, then the rest sorted by first
     * row. */
    GArray *edges;
    guint finished, started;
};

spate_polygon *spate_polygon_new(int width, int height)
{
    spate_polygon *self = g_new(spate_polygon, 1);
    *self = (spate_polygon){width, height, width, height,
                            .edges = g_array_new(FALSE, FALSE, sizeof(edge))};
    return self;
}

void spate_polygon_free(gpointer polygon)
{
    g_array_unref(((spate_polygon *)polygon)->edges);
    g_free(polygon);
}

/* The first pixel whose centre is past x. A centre on an edge goes left and down, as in GDAL. */
static inline int column_after(double x, int low, int high)
{
    x += 0.5;
    return x > high ? high : x > low ? (int)x : low;
}

static int row_from(double y, int height)
{
    return (int)fmin(fmax(ceil(y - 0.5), 0), height);
}

void spate_polygon_add_ring(spate_polygon *self, const spate_point *points, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const spate_point a = points[i], b = points[(i + 1) % count];
        const edge added = {a.y < b.y ? a : b, (b.x - a.x) / (b.y - a.y),
                            row_from(fmin(a.y, b.y), self->height),
                            row_from(fmax(a.y, b.y), self->height)};
        if (added.first == added.end)
            continue;
        g_array_append_val(self->edges, added);
        self->left = MIN(self->left, column_after(fmin(a.x, b.x), 0, self->width));
        self->right = MAX(self->right, column_after(fmax(a.x, b.x), 0, self->width));
        self->top = MIN(self->top, added.first);
        self->bottom = MAX(self->bottom, added.end);
    }
}

spate_window spate_polygon_bounds(const spate_polygon *self)
{
    return (spate_window){self->left, self->top, MAX(self->right - self->left, 0),
                          MAX(self->bottom - self->top, 0)};
}

static int by_first_row(gconstpointer a, gconstpointer b)
{
    return ((const edge *)a)->first - ((const edge *)b)->first;
}

static void advance(spate_polygon *self, int top, int bottom)
{
    if (self->started == 0)
        g_array_sort(self->edges, by_first_row);
    edge *edges = (edge *)self->edges->data;
    while (self->started < self->edges->len && edges[self->started].first < bottom)
        self->started++;
    for (guint i = self->finished; i < self->started; i++)
        if (edges[i].end <= top)
            edges[i] = edges[self->finished++];
}

static inline double x_at(const edge *self, int row)
{
    return self->top.x + (row + 0.5 - self->top.y) * self->slope;
}

/* Each crossing flips the pixels to its right. `flips` holds the changes from each row to the next,
 * so an edge that stays in one column marks only its ends. It has a spare column and a spare
 * row. */
static void mark_edge(const edge *self, spate_window area, uint8_t *flips)
{
    const int first = MAX(self->first, area.y), end = MIN(self->end, area.y + area.height);
    if (first >= end)
        return;
    const int right = area.x + area.width;
    const ptrdiff_t stride = area.width + 1;
    const int last_column = column_after(x_at(self, end - 1), area.x, right);
    int column = column_after(x_at(self, first), area.x, right);
    flips[(first - area.y) * stride + column - area.x] ^= 1;
    for (int row = first + 1; column != last_column && row < end; row++) {
        flips[(row - area.y) * stride + column - area.x] ^= 1;
        column = column_after(x_at(self, row), area.x, right);
        flips[(row - area.y) * stride + column - area.x] ^= 1;
    }
    flips[(end - area.y) * stride + column - area.x] ^= 1;
}

void spate_polygon_fill(spate_polygon *self, spate_window area, uint8_t *inside)
{
    const spate_window part = spate_window_intersect(area, spate_polygon_bounds(self));
    if (part.width == 0 || part.height == 0)
        return;
    advance(self, part.y, part.y + part.height);
    const ptrdiff_t stride = part.width + 1;
    g_autofree uint8_t *flips = g_malloc0_n((gsize)stride, (gsize)part.height + 1);
    for (guint i = self->finished; i < self->started; i++)
        mark_edge(&g_array_index(self->edges, edge, i), part, flips);

    for (ptrdiff_t y = 0; y < part.height; y++) {
        uint8_t *row = flips + y * stride, is_inside = 0;
        uint8_t *out = inside + (part.y - area.y + y) * area.width + (part.x - area.x);
        for (int x = 0; x < part.width; x++) {
            row[stride + x] ^= row[x];
            out[x] |= is_inside ^= row[x];
        }
    }
}
