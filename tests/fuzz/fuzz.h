/* A target for each parser. It works in the current folder, and says whether the input was taken.
 */
#ifndef SPATE_TESTS_FUZZ_H
#define SPATE_TESTS_FUZZ_H

#include <glib.h>
#include <spate/core.h>
#include <stdbool.h>

typedef struct fuzz_input {
    const char *data; /* a zero follows it */
    size_t size;
} fuzz_input;

#define FUZZ_TARGETS(X) \
    X(table)            \
    X(npy)              \
    X(ply)              \
    X(peer)             \
    X(matrix)           \
    X(case)             \
    X(checkpoint)       \
    X(kernel)           \
    X(picture)          \
    X(jpeg_scan)        \
    X(expression)       \
    X(words) X(landsat) X(stac) X(xml) X(geotiff) X(sigmf) X(guppi) X(vdif) X(dada) X(wav)

#define FUZZ_DECLARE(name) bool fuzz_##name(fuzz_input input);
FUZZ_TARGETS(FUZZ_DECLARE)

/* Returns the name. */
const char *fuzz_file(const char *name, fuzz_input input);

/* A CPU context with one thread, which lasts for the run. */
spate_context *fuzz_context(void);

/* Whether the call worked. It is a fault for one that did not to give no reason. */
bool fuzz_worked(spate_status status, const spate_error *error);
#define FUZZ_CALL(function, ...)                                \
    G_GNUC_EXTENSION({                                          \
        spate_error reason_ = {0};                              \
        fuzz_worked(function(__VA_ARGS__, &reason_), &reason_); \
    })

#endif
