#include "solve/checkpoint.h"

#include <errno.h>
#include <unistd.h>

#include "io/lines.h"
#include "io/partial.h"

#define MAGIC "spate-checkpoint"

enum {
    VERSION = 1,
    DIGEST_BYTES = 32,
};

typedef struct file_header {
    char magic[sizeof(MAGIC) - 1];
    uint32_t version;
    char kind[12];
} file_header;

typedef struct record_header {
    char name[24];
    uint64_t size;
} record_header;

struct spate_checkpoint {
    spate_solver *solver;
    GChecksum *checksum;
    FILE *stream;            /* when saving */
    const char *first, *end; /* the records, when resuming */
};

bool spate_checkpoint_resumes(const spate_checkpoint *file)
{
    return !file->stream;
}

static void put(spate_checkpoint *file, const void *data, size_t size)
{
    g_checksum_update(file->checksum, data, (gssize)size);
    fwrite(data, 1, size, file->stream);
}

static void put_record(spate_checkpoint *file, const char *name, const void *data, size_t size)
{
    record_header header = {.size = size};
    g_strlcpy(header.name, name, sizeof(header.name));
    put(file, &header, sizeof(header));
    put(file, data, size);
}

/* NULL unless there is one of that name and size. */
static const char *find_record(const spate_checkpoint *file, const char *name, size_t size)
{
    record_header header;
    for (const char *at = file->first; (size_t)(file->end - at) >= sizeof(header);
         at += header.size) {
        memcpy(&header, at, sizeof(header));
        at += sizeof(header);
        if (header.size > (size_t)(file->end - at))
            break;
        if (strncmp(header.name, name, sizeof(header.name)) == 0)
            return header.size == size ? at : NULL;
    }
    return NULL;
}

spate_status spate_checkpoint_setting(spate_checkpoint *file, const char *name,
                                      const double *values, size_t count, spate_error *error)
{
    if (file->stream) {
        put_record(file, name, values, sizeof(*values) * count);
        return SPATE_OK;
    }
    const char *stored = find_record(file, name, sizeof(*values) * count);
    for (size_t i = 0; i < count; i++) {
        double value = NAN;
        if (stored)
            memcpy(&value, stored + sizeof(value) * i, sizeof(value));
        SPATE_REQUIRE(value == values[i], error, "it is from a run with another setting of %s",
                      name);
    }
    return SPATE_OK;
}

spate_status spate_checkpoint_settings(spate_checkpoint *file, const spate_schema *schema,
                                       const void *params, const char *exception,
                                       spate_error *error)
{
    for (const spate_option *option = schema->options; option->name; option++)
        if (g_strcmp0(option->name, exception) != 0)
            SPATE_TRY(spate_checkpoint_setting(
                file, option->name, &(double){spate_option_get(option, params)}, 1, error));
    return SPATE_OK;
}

spate_status spate_checkpoint_host(spate_checkpoint *file, const char *name, void *data,
                                   size_t size, spate_error *error)
{
    if (file->stream) {
        put_record(file, name, data, size);
        return SPATE_OK;
    }
    const char *stored = find_record(file, name, size);
    if (!stored)
        return SPATE_FAIL_DAMAGED(error);
    memcpy(data, stored, size);
    return SPATE_OK;
}

spate_status spate_checkpoint_rows(spate_checkpoint *file, const char *name, void *data,
                                   size_t size, size_t stride, int rows, spate_error *error)
{
    const size_t whole = stride * (size_t)(rows - 1) + size;
    g_autofree char *copy = g_try_malloc0(whole);
    if (!copy)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a checkpoint");
    if (file->stream) {
        spate_solver_copy(file->solver, copy, data, whole);
        for (size_t row = 1; row < (size_t)rows; row++)
            memmove(copy + row * size, copy + row * stride, size);
        put_record(file, name, copy, size * (size_t)rows);
        return SPATE_OK;
    }
    const char *stored = find_record(file, name, size * (size_t)rows);
    if (!stored)
        return SPATE_FAIL_DAMAGED(error);
    for (size_t row = 0; row < (size_t)rows; row++)
        memcpy(copy + row * stride, stored + row * size, size);
    spate_solver_copy(file->solver, data, copy, whole);
    return SPATE_OK;
}

static spate_status list_records(spate_checkpoint *file, spate_records_fn *records,
                                 spate_error *error)
{
    SPATE_TRY(spate_solver_begin(file->solver, NULL, 0, error));
    return spate_solver_finish(file->solver, records(file->solver, file, error), error);
}

static void take_digest(GChecksum *checksum, guint8 *digest)
{
    g_checksum_get_digest(checksum, digest, &(gsize){DIGEST_BYTES});
}

static spate_status save(spate_solver *solver, const char *kind, spate_records_fn *records,
                         const char *path, spate_error *error)
{
    g_autoptr(spate_partial) partial = NULL;
    SPATE_TRY(spate_partial_create(&partial, path, error));
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    spate_checkpoint file = {solver, checksum};
    SPATE_TRY(spate_open_written(&file.stream, partial, error));
    file_header header = {MAGIC, VERSION};
    g_strlcpy(header.kind, kind, sizeof(header.kind));
    put(&file, &header, sizeof(header));
    spate_status status = list_records(&file, records, error);
    guint8 digest[DIGEST_BYTES];
    take_digest(checksum, digest);
    fwrite(digest, 1, sizeof(digest), file.stream);
    /* Sync before renaming, since this file replaces the only other copy. */
    if (status == SPATE_OK && (fflush(file.stream) != 0 || fsync(fileno(file.stream)) != 0))
        status = SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write it: %s", g_strerror(errno));
    const spate_status closed = spate_close_written(file.stream, status ? NULL : error);
    return status ? status : closed ? closed : spate_partial_publish(&partial, path, error);
}

static spate_status resume(spate_solver *solver, const char *kind, spate_records_fn *records,
                           const char *path, spate_error *error)
{
    g_autoptr(GError) reason = NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, &reason);
    if (!mapped)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", reason->message);
    const char *data = g_mapped_file_get_contents(mapped);
    const size_t size = g_mapped_file_get_length(mapped);
    file_header header = {0};
    if (size >= sizeof(header))
        memcpy(&header, data, sizeof(header));
    if (memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "it is not a checkpoint of Spate's");
    if (header.version > VERSION)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "it is of version %u, which needs a newer Spate than " SPATE_VERSION,
                          header.version);
    if (size < sizeof(header) + DIGEST_BYTES)
        return SPATE_FAIL_DAMAGED(error);

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    spate_checkpoint file = {solver, checksum, NULL, data + sizeof(header),
                             data + size - DIGEST_BYTES};
    guint8 digest[DIGEST_BYTES];
    g_checksum_update(checksum, (const guchar *)data, file.end - data);
    take_digest(checksum, digest);
    if (memcmp(digest, file.end, sizeof(digest)) != 0)
        return SPATE_FAIL_DAMAGED(error);
    SPATE_REQUIRE(strncmp(header.kind, kind, sizeof(header.kind)) == 0, error,
                  "it is from a run of %.11s, not of %s", header.kind, kind);
    return list_records(&file, records, error);
}

static spate_status with_path(spate_status status, const char *path, const spate_error *reason,
                              spate_error *error)
{
    return status ? SPATE_FAIL(error, status, "the checkpoint %s: %s", path, reason->message)
                  : SPATE_OK;
}

spate_status spate_checkpoint_save(void *object, const char *kind, spate_records_fn *records,
                                   const char *path, spate_error *error)
{
    SPATE_REQUIRE(path, error, "path is NULL");
    spate_error reason;
    return with_path(save(object, kind, records, path, &reason), path, &reason, error);
}

spate_status spate_checkpoint_resume(void *object, const char *kind, spate_records_fn *records,
                                     const char *path, spate_error *error)
{
    SPATE_REQUIRE(path, error, "path is NULL");
    spate_error reason;
    return with_path(resume(object, kind, records, path, &reason), path, &reason, error);
}
