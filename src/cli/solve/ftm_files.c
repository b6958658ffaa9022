#include "cli/solve/ftm_files.h"

#include "pixel/array.h"

enum {
    VTK_LINE = 3,
};

spate_status write_series(FILE *stream, spate_ftm *ftm, const spate_ftm_params *params,
                          spate_error *error)
{
    fputs("time,area,circularity,centroid_x,centroid_y,rise_velocity,deformation,max_speed,"
          "pressure_jump\n",
          stream);
    for (int64_t i = 0; i < spate_ftm_describe(ftm)->samples; i++) {
        const spate_ftm_sample *at = spate_ftm_sample_at(ftm, i);
        const double row[] = {at->time,        at->area,       at->circularity,
                              at->centroid_x,  at->centroid_y, at->rise_velocity,
                              at->deformation, at->max_speed,  at->pressure_jump};
        write_row(stream, row, G_N_ELEMENTS(row));
    }
    return SPATE_OK;
}

/* VTK's binary numbers are big-endian. */
static void put_double(FILE *stream, double value)
{
    guint64 bits;
    memcpy(&bits, &value, sizeof(bits));
    bits = GUINT64_TO_BE(bits);
    fwrite_unlocked(&bits, sizeof(bits), 1, stream);
}

static void put_int(FILE *stream, int value)
{
    const gint32 bits = GINT32_TO_BE(value);
    fwrite_unlocked(&bits, sizeof(bits), 1, stream);
}

static void begin_vtk(FILE *stream, const spate_ftm *ftm, const char *kind)
{
    fputs("# vtk DataFile Version 3.0\nSpate front tracking at time ", stream);
    spate_print_number(stream, spate_ftm_describe(ftm)->time, '\n');
    fprintf(stream, "BINARY\nDATASET %s\n", kind);
}

/* One field is a scalar, and two are a vector. */
static spate_status put_cells(FILE *stream, spate_ftm *ftm, const spate_ftm_params *params,
                              const char *name, spate_ftm_field first, int count,
                              spate_error *error)
{
    const size_t cells = (size_t)params->columns * (size_t)params->rows;
    g_autofree double *values = g_try_new(double, cells *(size_t)count);
    if (!values)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the %s", name);
    for (int i = 0; i < count; i++) {
        const spate_array part = spate_array_tight(SPATE_TYPE_FLOAT64, params->columns,
                                                   params->rows, values + cells * (size_t)i);
        SPATE_TRY(spate_ftm_read(ftm, first + i, &part, error));
    }
    fprintf(stream,
            count == 1 ? "SCALARS %s double 1\nLOOKUP_TABLE default\n" : "VECTORS %s double\n",
            name);
    for (int y = params->rows - 1; y >= 0; y--) {
        const double *row = values + (ptrdiff_t)y * params->columns;
        for (int x = 0; x < params->columns; x++)
            for (int i = 0; i < (count == 1 ? 1 : 3); i++)
                put_double(stream, i < count ? (row + cells * (size_t)i)[x] : 0);
    }
    fputc('\n', stream);
    return SPATE_OK;
}

spate_status write_vtk_fields(FILE *stream, spate_ftm *ftm, const spate_ftm_params *params,
                              spate_error *error)
{
    begin_vtk(stream, ftm, "STRUCTURED_POINTS");
    fprintf(stream, "DIMENSIONS %d %d 1\nORIGIN 0 0 0\nSPACING ", params->columns + 1,
            params->rows + 1);
    spate_print_number(stream, params->width / params->columns, ' ');
    spate_print_number(stream, params->height / params->rows, ' ');
    fprintf(stream, "1\nCELL_DATA %d\n", params->columns * params->rows);
    SPATE_TRY(put_cells(stream, ftm, params, "pressure", SPATE_FTM_FIELD_PRESSURE, 1, error));
    SPATE_TRY(put_cells(stream, ftm, params, "vorticity", SPATE_FTM_FIELD_VORTICITY, 1, error));
    SPATE_TRY(put_cells(stream, ftm, params, "fraction", SPATE_FTM_FIELD_FRACTION, 1, error));
    return put_cells(stream, ftm, params, "velocity", SPATE_FTM_FIELD_VELOCITY_X, 2, error);
}

/* How many times a bubble has gone round a periodic axis. */
static double laps_of(const double *places, int count, double length, spate_wall wall)
{
    double total = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        total += places[2 * i];
    return wall == SPATE_WALL_PERIODIC ? floor(total / count / length) * length : 0;
}

static void put_bubble(FILE *stream, const spate_ftm_params *params, const double *points,
                       int count)
{
    const double x = laps_of(points, count, params->width, params->walls[SPATE_SIDE_LEFT]);
    const double y = laps_of(points + 1, count, params->height, params->walls[SPATE_SIDE_TOP]);
    for (ptrdiff_t i = 0; i < count; i++) {
        put_double(stream, points[2 * i] - x);
        put_double(stream, points[2 * i + 1] - y);
        put_double(stream, 0);
    }
}

spate_status write_vtk_front(FILE *stream, spate_ftm *ftm, const spate_ftm_params *params,
                             spate_error *error)
{
    const int markers = (int)spate_ftm_describe(ftm)->markers, bubbles = (int)params->bubble_count;
    g_autofree double *points = g_try_new(double, 2 * (size_t)markers);
    g_autofree int *starts = g_new(int, bubbles + 1);
    if (!points)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the markers");
    SPATE_TRY(spate_ftm_read_front(ftm, points, starts, error));

    begin_vtk(stream, ftm, "UNSTRUCTURED_GRID");
    fprintf(stream, "POINTS %d double\n", markers);
    for (int i = 0; i < bubbles; i++)
        put_bubble(stream, params, points + 2 * (ptrdiff_t)starts[i], starts[i + 1] - starts[i]);
    fprintf(stream, "\nCELLS %d %d\n", markers, 3 * markers);
    for (int i = 0; i < bubbles; i++) {
        for (int marker = starts[i]; marker < starts[i + 1]; marker++) {
            put_int(stream, 2);
            put_int(stream, marker);
            put_int(stream, marker + 1 < starts[i + 1] ? marker + 1 : starts[i]);
        }
    }
    fprintf(stream, "\nCELL_TYPES %d\n", markers);
    for (int marker = 0; marker < markers; marker++)
        put_int(stream, VTK_LINE);
    fprintf(stream, "\nCELL_DATA %d\nSCALARS bubble int 1\nLOOKUP_TABLE default\n", markers);
    for (int i = 0; i < bubbles; i++)
        for (int marker = starts[i]; marker < starts[i + 1]; marker++)
            put_int(stream, i + 1);
    fputc('\n', stream);
    return SPATE_OK;
}
