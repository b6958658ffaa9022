/* A square matrix and a vector, as bench/solve.py leaves them for us and for cuSPARSE. */
#ifndef SPATE_BENCH_MATRIX_FILE_H
#define SPATE_BENCH_MATRIX_FILE_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* In the order of the file. */
typedef struct matrix_file {
    int rows, entries;
    double *values, *x;
    int *offsets, *indices;
} matrix_file;

static inline void *read_whole_file(const char *path, size_t *size)
{
    struct stat status;
    FILE *stream = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    void *bytes = stream ? malloc(*size = (size_t)status.st_size) : NULL;
    if (!bytes || fread(bytes, *size, 1, stream) != 1) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    fclose(stream);
    return bytes;
}

static inline matrix_file read_matrix_file(const char *path)
{
    size_t size = 0;
    int *start = (int *)read_whole_file(path, &size);
    matrix_file file = {start[0], start[1], (double *)(start + 2)};
    file.x = file.values + file.entries;
    file.offsets = (int *)(file.x + file.rows);
    file.indices = file.offsets + file.rows + 1;
    return file;
}

#endif
