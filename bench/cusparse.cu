/* Prints the seconds of a product by the faster of cuSPARSE's CSR algorithms, each preprocessed.
 *
 *     bench-cusparse MATRIX.raw */
#include <cusparse.h>

#include "matrix_file.h"
#include "timing.h"

static void check(int status)
{
    if (status) {
        fprintf(stderr, "bench: CUDA or cuSPARSE failed with %d\n", status);
        exit(EXIT_FAILURE);
    }
}

static void *resident(const void *data, size_t size)
{
    void *copy = nullptr;
    check(cudaMalloc(&copy, size + 1));
    if (data)
        check(cudaMemcpy(copy, data, size, cudaMemcpyHostToDevice));
    return copy;
}

struct Product {
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    cusparseSpMVAlg_t algorithm;
    void *room;

    template <class Function, class Last>
    void call(Function function, Last last) const
    {
        const double one = 1, zero = 0;
        check(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x, &zero, y,
                       CUDA_R_64F, algorithm, last));
    }
};

static void multiply(void *data, int calls)
{
    const Product &product = *(const Product *)data;
    for (int i = 0; i < calls; i++)
        product.call(cusparseSpMV, product.room);
    check(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
    const matrix_file file = read_matrix_file(argc == 2 ? argv[1] : "");
    const size_t rows = file.rows, entries = file.entries;
    void *offsets = resident(file.offsets, 4 * (rows + 1)),
         *indices = resident(file.indices, 4 * entries);
    void *values = resident(file.values, 8 * entries);
    Product product;
    check(cusparseCreate(&product.handle));
    check(cusparseCreateDnVec(&product.x, rows, resident(file.x, 8 * rows), CUDA_R_64F));
    check(cusparseCreateDnVec(&product.y, rows, resident(file.x, 8 * rows), CUDA_R_64F));
    double best = 1e9;
    for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
        check(cusparseCreateCsr(&product.matrix, rows, rows, entries, offsets, indices, values,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                CUDA_R_64F));
        size_t size = 0;
        product.algorithm = algorithm;
        product.call(cusparseSpMV_bufferSize, &size);
        product.room = resident(nullptr, size);
#if CUDART_VERSION >= 12040
        product.call(cusparseSpMV_preprocess, product.room);
#endif
        best = fmin(best, median_time(multiply, &product, 8));
    }
    printf("%.9g\n", best);
}
