/* The one method behind every figure of the C and CUDA benchmarks. */
#ifndef SPATE_BENCH_TIMING_H
#define SPATE_BENCH_TIMING_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Calls rotate among this much memory, several times any cache. */
#define ROTATION_BYTES (512 << 20)
#define BATCH_SECONDS 0.05

enum {
    BATCHES = 9,
};

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Other programs on the machine change this little. */
static inline double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static inline int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Makes `calls` calls and waits for them all. */
typedef void batch_fn(void *data, int calls);

/* The seconds that a call takes: the median over batches that take `least` or more, after warming.
 */
static inline double median_of_batches(batch_fn *batch, void *data, int calls, double least)
{
    double times[BATCHES];
    batch(data, calls);
    for (int i = 0; i < BATCHES;) {
        const double start = seconds_now();
        batch(data, calls);
        const double elapsed = seconds_now() - start;
        if (i == 0 && elapsed < least)
            calls *= 2;
        else
            times[i++] = elapsed / calls;
    }
    qsort(times, BATCHES, sizeof(*times), compare_doubles);
    return times[BATCHES / 2];
}

static inline double median_time(batch_fn *batch, void *data, int calls)
{
    return median_of_batches(batch, data, calls, BATCH_SECONDS);
}

static inline void print_time(batch_fn *batch, void *data)
{
    printf("%.9g\n", median_time(batch, data, 32));
}

#endif
