#include <glib.h>

#include "solve/sparse/sparse.h"

struct spate_spmv {
    spate_solver solver;
    spate_sparse matrix;
};

/* Chooses the GPU lanes for each row, at four entries a lane. Returns 0 if the rows are so uneven
 * that lanes would be idle; the product then goes by chunks. */
static int choose_lanes(const spate_csr *matrix)
{
    int longest = 0;
    for (int row = 0; row < matrix->rows; row++)
        longest = spate_max(longest, matrix->offsets[row + 1] - matrix->offsets[row]);
    if (longest > SPATE_CHUNK || longest > 2 + 2.0 * matrix->offsets[matrix->rows] / matrix->rows)
        return 0;
    return longest <= 8 ? 2 : longest <= 32 ? 8 : longest <= 64 ? 16 : 32;
}

static void cut_into_chunks(const spate_csr *matrix, GArray *chunks, GArray *long_rows)
{
    const int *offsets = matrix->offsets;
    for (int row = 0; row < matrix->rows;) {
        const spate_chunk first = {row, offsets[row]};
        const int pieces = spate_divide_up(offsets[row + 1] - offsets[row], SPATE_CHUNK);
        if (pieces > 1) {
            g_array_append_vals(long_rows, (spate_long_row[]){{row, (int)chunks->len, pieces}}, 1);
            for (int i = 0; i < pieces; i++)
                g_array_append_vals(chunks, (spate_chunk[]){{row, first.entry + i * SPATE_CHUNK}},
                                    1);
            row++;
            continue;
        }
        g_array_append_val(chunks, first);
        while (row < matrix->rows && row - first.row < SPATE_CHUNK &&
               offsets[row + 1] - first.entry <= SPATE_CHUNK)
            row++;
    }
    g_array_append_vals(chunks, (spate_chunk[]){{matrix->rows, offsets[matrix->rows]}}, 1);
}

static spate_status check_range(const spate_solver *solver, const spate_csr *matrix,
                                const char *role, spate_error *error)
{
    for (int i = 0; i < matrix->offsets[matrix->rows]; i++)
        SPATE_REQUIRE(spate_solver_can_represent(solver, matrix->values[i]) ||
                          !isfinite(matrix->values[i]),
                      error, "%s has %g, which is too large for float", role, matrix->values[i]);
    return SPATE_OK;
}

spate_status spate_sparse_init(spate_sparse *self, spate_solver *solver, const spate_csr *matrix,
                               const char *role, spate_error *error)
{
    if (solver->real_size == sizeof(float))
        SPATE_TRY(check_range(solver, matrix, role, error));
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(spate_chunk));
    g_autoptr(GArray) long_rows = g_array_new(FALSE, FALSE, sizeof(spate_long_row));
    cut_into_chunks(matrix, chunks, long_rows);
    const size_t entries = (size_t)matrix->offsets[matrix->rows];
    *self = (spate_sparse){
        .rows = matrix->rows,
        .columns = matrix->columns,
        .offsets =
            spate_solver_upload(solver, matrix->offsets, sizeof(int) * ((size_t)matrix->rows + 1)),
        .indices = spate_solver_upload(solver, matrix->indices, sizeof(int) * entries),
        .values = spate_solver_upload_reals(solver, matrix->values, entries),
        .lanes = choose_lanes(matrix),
        .chunk_count = (int)chunks->len - 1,
        .long_row_count = (int)long_rows->len,
        .chunks = spate_solver_upload(solver, chunks->data, sizeof(spate_chunk) * chunks->len),
        .long_rows =
            spate_solver_upload(solver, long_rows->data, sizeof(spate_long_row) * long_rows->len),
        .pieces = spate_solver_alloc(solver, solver->real_size * chunks->len),
    };
    return SPATE_FIND_REAL_KERNELS(solver, sparse, &self->kernels, error);
}

static spate_status set_up(spate_spmv *self, const spate_csr *matrix, spate_error *error)
{
    SPATE_TRY(spate_csr_check(matrix, "the matrix", error));
    SPATE_TRY(spate_solver_begin(&self->solver, NULL, 0, error));
    return spate_solver_finish(
        &self->solver, spate_sparse_init(&self->matrix, &self->solver, matrix, "the matrix", error),
        error);
}

spate_status spate_spmv_create(spate_spmv **spmv, spate_context *context, const spate_csr *matrix,
                               spate_type type, spate_error *error)
{
    SPATE_CREATE(spmv, context, type, error, set_up(*spmv, matrix, error));
}

void spate_spmv_destroy(spate_spmv *spmv)
{
    spate_solver_free(spmv);
}

spate_status spate_spmv_apply(spate_spmv *spmv, const void *x, void *y, spate_memory memory,
                              spate_error *error)
{
    SPATE_REQUIRE(spmv && x && y, error, "spmv, x or y is NULL");
    spate_solver *solver = &spmv->solver;
    spate_plane planes[] = {
        spate_bytes_read(x, solver->real_size * (size_t)spmv->matrix.columns, memory),
        spate_bytes_written(y, solver->real_size * (size_t)spmv->matrix.rows, memory),
    };
    SPATE_REQUIRE(!spate_planes_overlap(planes[0], planes[1]), error, "x and y overlap");
    SPATE_TRY(spate_solver_begin(solver, planes, 2, error));
    SPATE_RUN_FROM(solver, spmv->matrix.kernels, multiply, &spmv->matrix, planes[0].data,
                   planes[1].data);
    return spate_solver_end(solver, SPATE_OK, error);
}
