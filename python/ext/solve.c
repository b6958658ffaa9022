/* spate._solve: sparse matrices and trees of points. */
#include "solve.h"

#include "array.h"
#include "keywords.h"
#include "pixel/array.h"
#include "solve/options.h"

/* Each of the two objects is made when it is first needed. */
typedef struct matrix {
    spate_csr entries;
    spate_type type;
    spate_spmv *spmv;
    spate_cg *cg;
} matrix;

static void matrix_free(matrix *self)
{
    spate_spmv_destroy(self->spmv);
    spate_cg_destroy(self->cg);
    spate_csr_clear(&self->entries);
    free(self);
}

bool read_entries(py_call *call, spate_csr *entries, PyObject *source)
{
    if (PyBytes_Check(source)) {
        const char *path = NULL;
        return PyArg_Parse(source, "y", &path) &&
               CALL_RUN(call, spate_csr_read(entries, path, &call->error));
    }
    long long rows = 0, columns = 0, count = 0;
    PyObject *given[3];
    ndarray parts[3];
    if (!PyArg_Parse(source, "(LLLOOO)", &rows, &columns, &count, given, given + 1, given + 2))
        return false;
    if (rows > SPATE_MAX_ROWS || columns > SPATE_MAX_ROWS)
        return RAISE(ValueError, "the matrix is %lldx%lld, past the limit of %d a side", rows,
                     columns, SPATE_MAX_ROWS);
    for (int i = 0; i < 3; i++)
        if (!array_take_packed(call, &parts[i], given[i], "the matrix", i < 2 ? "int32" : "float64",
                               SHAPE(count)) ||
            !array_expect_memory(&parts[i], SPATE_MEMORY_HOST))
            return false;
    return CALL_RUN(call, spate_csr_from_entries(entries, (int)rows, (int)columns, (size_t)count,
                                                 (int *)parts[0].data, (int *)parts[1].data,
                                                 (double *)parts[2].data, &call->error));
}

static PyObject *matrix_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *source = NULL;
    int is_single = 0;
    if (!PyArg_ParseTuple(arguments, "O&Op", call_begin, &call, &source, &is_single))
        return NULL;
    matrix *self = calloc(1, sizeof(*self));
    if (!self)
        return PyErr_NoMemory();
    self->type = is_single ? SPATE_TYPE_FLOAT32 : SPATE_TYPE_FLOAT64;
    PyObject *handle = call_hold(&call, HANDLE_NEW(matrix, self, matrix_free, call.context_handle));
    return handle && read_entries(&call, &self->entries, source)
               ? Py_BuildValue("O(ii)", handle, self->entries.rows, self->entries.columns)
               : NULL;
}

static PyObject *matrix_write(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    const matrix *self = NULL;
    const char *path = NULL;
    return PyArg_ParseTuple(arguments, "Oy", &handle, &path) &&
                   (self = HANDLE_GET(matrix, handle)) &&
                   CALL_RUN(&call, spate_csr_write(&self->entries, path, &call.error))
               ? Py_NewRef(Py_None)
               : NULL;
}

/* Vectors come as the rows of an array, or as one vector. */
static bool take_vectors(py_call *call, ndarray *self, PyObject *given, const char *name,
                         const matrix *owner, int length)
{
    if (!array_take(call, self, given, name))
        return false;
    const int64_t has = self->shape.axes ? self->shape.at[self->shape.axes - 1] : 1;
    if (has != length)
        return RAISE(ValueError, "%s has %lld rows, and the matrix needs %d", name, (long long)has,
                     length);
    return array_expect(self, spate_type_name(owner->type),
                        self->shape.axes > 1 ? SHAPE(self->shape.at[0], length) : SHAPE(length)) &&
           array_pack(call, self);
}

static int64_t vector_count(const ndarray *vectors)
{
    return vectors->shape.axes > 1 ? vectors->shape.at[0] : 1;
}

static spate_status multiply_all(py_call *call, matrix *self, const ndarray *x, const ndarray *y)
{
    if (!self->spmv)
        SPATE_TRY(spate_spmv_create(&self->spmv, call->context, &self->entries, self->type,
                                    &call->error));
    for (int64_t i = 0; i < vector_count(x); i++) {
        SPATE_TRY(call_poll(call));
        SPATE_TRY(spate_spmv_apply(self->spmv, x->data + i * x->strides[0],
                                   y->data + i * y->strides[0], x->memory, &call->error));
    }
    return SPATE_OK;
}

static PyObject *matrix_multiply(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *given = NULL, *out = NULL;
    matrix *self = NULL;
    ndarray x, y;
    if (!PyArg_ParseTuple(arguments, "O&OOO", call_begin, &call, &handle, &given, &out) ||
        !(self = HANDLE_GET(matrix, handle)) || !array_take_out(&call, &y, out) ||
        !take_vectors(&call, &x, given, "x", self, self->entries.columns))
        return NULL;
    shape sides = x.shape;
    sides.at[sides.axes - 1] = self->entries.rows;
    return array_make_packed(&call, &y, x.dtype, sides) && array_expect_memory(&y, x.memory) &&
                   CALL_RUN(&call, multiply_all(&call, self, &x, &y))
               ? array_finish(&call, &y)
               : NULL;
}

static spate_status solve_all(py_call *call, matrix *self, const ndarray *b, const ndarray *x,
                              const spate_convergence_params *params, spate_convergence *worst)
{
    if (!self->cg)
        SPATE_TRY(
            spate_cg_create(&self->cg, call->context, &self->entries, self->type, &call->error));
    for (int64_t i = 0; i < vector_count(b); i++) {
        spate_convergence reached;
        SPATE_TRY(spate_cg_solve(self->cg, b->data + i * b->strides[0], x->data + i * x->strides[0],
                                 b->memory, params, &reached, &call->error));
        worst->iterations = spate_max(worst->iterations, reached.iterations);
        worst->residual = fmax(worst->residual, reached.residual);
    }
    return SPATE_OK;
}

/* x is an array of the caller's own, which holds the first guess. */
static PyObject *matrix_solve(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *given = NULL, *guess = NULL, *keywords = NULL;
    matrix *self = NULL;
    ndarray b, x;
    spate_convergence_params params;
    spate_convergence worst = {0};
    if (!PyArg_ParseTuple(arguments, "O&OOOO", call_begin, &call, &handle, &given, &guess,
                          &keywords) ||
        !(self = HANDLE_GET(matrix, handle)) ||
        !keywords_read(&call, &spate_convergence_schema, &params, keywords) ||
        !take_vectors(&call, &b, given, "b", self, self->entries.rows) ||
        !array_take_packed(&call, &x, guess, "guess", b.dtype, b.shape) ||
        !array_expect_memory(&x, b.memory))
        return NULL;
    params.cancel = call_cancel(&call);
    return CALL_RUN(&call, solve_all(&call, self, &b, &x, &params, &worst))
               ? Py_BuildValue("Oid", x.object, worst.iterations, worst.residual)
               : NULL;
}

typedef struct tree {
    spate_knn *library;
    int count, dimensions;
} tree;

static void tree_free(tree *self)
{
    spate_knn_destroy(self->library);
    free(self);
}

static bool take_points(py_call *call, ndarray *points, PyObject *given, const char *name)
{
    if (!array_take(call, points, given, name))
        return false;
    const int64_t *sides = points->shape.at;
    if (points->shape.axes != 2)
        return RAISE(ValueError, "%s must have the shape (count, dimensions)", name);
    if ((double)sides[0] * (double)sides[1] > SPATE_KNN_MAX_RESULTS || sides[0] > INT_MAX ||
        sides[1] > INT_MAX)
        return RAISE(ValueError, "%s is past the limit of %d numbers", name, SPATE_KNN_MAX_RESULTS);
    return array_expect(points, "float64", points->shape) && array_pack(call, points);
}

static PyObject *tree_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL;
    ndarray points;
    if (!PyArg_ParseTuple(arguments, "O&O", call_begin, &call, &given) ||
        !take_points(&call, &points, given, "points"))
        return NULL;
    tree *self = malloc(sizeof(*self));
    if (!self)
        return PyErr_NoMemory();
    *self = (tree){NULL, (int)points.shape.at[0], (int)points.shape.at[1]};
    PyObject *handle = call_hold(&call, HANDLE_NEW(tree, self, tree_free, call.context_handle));
    return handle && CALL_RUN(&call, spate_knn_create(&self->library, call.context, points.data,
                                                      SPATE_TYPE_FLOAT64, points.memory,
                                                      self->count, self->dimensions, &call.error))
               ? Py_NewRef(handle)
               : NULL;
}

static PyObject *tree_query(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *given = NULL;
    Py_ssize_t k = 0;
    const tree *self = NULL;
    ndarray queries = {0}, distances = {0}, neighbors = {0};
    if (!PyArg_ParseTuple(arguments, "O&OOn", call_begin, &call, &handle, &given, &k) ||
        !(self = HANDLE_GET(tree, handle)) ||
        (given != Py_None &&
         (!take_points(&call, &queries, given, "queries") ||
          !array_expect(&queries, "float64", SHAPE(queries.shape.at[0], self->dimensions)))))
        return NULL;
    const int64_t count = queries.object ? queries.shape.at[0] : self->count;
    if (k < 1 || k > SPATE_KNN_MAX_K)
        return PyErr_Format(PyExc_ValueError, "k is %zd, outside its range of 1 to %d", k,
                            SPATE_KNN_MAX_K);
    if (count * k > SPATE_KNN_MAX_RESULTS)
        return PyErr_Format(PyExc_ValueError, "%lld neighbours are past the limit of %d",
                            (long long)count * k, SPATE_KNN_MAX_RESULTS);
    const shape sides = k == 1 ? SHAPE(count) : SHAPE(count, k);
    if (!array_make_packed(&call, &distances, "float64", sides) ||
        !array_make_packed(&call, &neighbors, "int32", sides) ||
        (queries.object && !array_expect_memory(&queries, distances.memory)))
        return NULL;
    spate_knn_set_cancel(self->library, call_cancel(&call));
    const bool is_found =
        count == 0 ||
        CALL_RUN(&call, spate_knn_search(self->library, queries.data, (int)count, (int)k,
                                         (int *)neighbors.data, (double *)distances.data,
                                         distances.memory, &call.error));
    spate_knn_set_cancel(self->library, (spate_cancel){0});
    return is_found ? Py_BuildValue("OO", distances.object, neighbors.object) : NULL;
}

DEFINE_MODULE(_solve, METHOD(matrix_new), METHOD(matrix_write), METHOD(matrix_multiply),
              METHOD(matrix_solve), METHOD(tree_new), METHOD(tree_query), METHOD(poisson),
              METHOD(blend), METHOD(plate_new), METHOD(plate_step), METHOD(plate_show),
              METHOD(ftm_new), METHOD(ftm_step), METHOD(ftm_show), METHOD(ftm_front),
              METHOD(ftm_figures), METHOD(ftm_series), METHOD(ftm_checkpoint),
              METHOD(ftm_write_case), METHOD(chain_new), METHOD(chain_run), METHOD(chain_report),
              METHOD(chain_profile), METHOD(chain_checkpoint), METHOD(newmark))
