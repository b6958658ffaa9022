#include "io/pictures/formats/exr/exr.h"

#include <errno.h>
#include <unistd.h>

#include "io/pictures/module.h"

typedef struct attribute {
    char *name;
    exr_attribute_type_t type;
    void *value;
} attribute;

/* Keeps the library from printing. Its result codes say enough. */
static void on_error(exr_const_context_t context, exr_result_t code, const char *message)
{
}

static int64_t file_size(exr_const_context_t context, void *file)
{
    return lseek(((exr_file *)file)->descriptor, 0, SEEK_END);
}

static int64_t read_at(exr_const_context_t context, void *file, void *bytes, uint64_t size,
                       uint64_t offset, exr_stream_error_func_ptr_t report)
{
    return pread(((exr_file *)file)->descriptor, bytes, size, (off_t)offset);
}

static int64_t write_at(exr_const_context_t context, void *file, const void *bytes, uint64_t size,
                        uint64_t offset, exr_stream_error_func_ptr_t report)
{
    exr_file *self = file;
    for (uint64_t done = 0; done < size;) {
        const ssize_t written = pwrite(self->descriptor, (const char *)bytes + done, size - done,
                                       (off_t)(offset + done));
        if (written < 0) {
            if (!self->failure)
                set_failure(&self->failure, "%s", g_strerror(errno));
            return -1;
        }
        done += (uint64_t)written;
    }
    return (int64_t)size;
}

gboolean exr_ok(exr_file *self, exr_result_t result)
{
    if (result != EXR_ERR_SUCCESS && !self->failure)
        set_failure(&self->failure, "%s%s",
                    self->writing ? "" : "the OpenEXR file is damaged or cut short: ",
                    exr_get_default_error_message(result));
    return result == EXR_ERR_SUCCESS;
}

gboolean exr_open(exr_file *self, FILE *stream, gboolean writing)
{
    *self = (exr_file){.descriptor = fileno(stream), .writing = writing};
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = on_error;
    setup.user_data = self;
    setup.size_fn = file_size;
    setup.read_fn = read_at;
    setup.write_fn = write_at;
    return exr_ok(
        self, writing ? exr_start_write(&self->context, "picture", EXR_WRITE_FILE_DIRECTLY, &setup)
                      : exr_start_read(&self->context, "picture", &setup));
}

gboolean exr_close(exr_file *self, GError **error)
{
    exr_ok(self, exr_finish(&self->context));
    if (self->failure)
        g_propagate_error(error, self->failure);
    return !self->failure;
}

/* Returns 0 for a type that is not copied. */
static size_t value_size(exr_attribute_type_t type)
{
    static const guint8 sizes[] = {
        [EXR_ATTR_DOUBLE] = sizeof(double),
        [EXR_ATTR_FLOAT] = sizeof(float),
        [EXR_ATTR_INT] = sizeof(int32_t),
        [EXR_ATTR_KEYCODE] = sizeof(exr_attr_keycode_t),
        [EXR_ATTR_M33F] = sizeof(exr_attr_m33f_t),
        [EXR_ATTR_M44F] = sizeof(exr_attr_m44f_t),
        [EXR_ATTR_M44D] = sizeof(exr_attr_m44d_t),
        [EXR_ATTR_RATIONAL] = sizeof(exr_attr_rational_t),
        [EXR_ATTR_TIMECODE] = sizeof(exr_attr_timecode_t),
        [EXR_ATTR_V2I] = sizeof(exr_attr_v2i_t),
        [EXR_ATTR_V2F] = sizeof(exr_attr_v2f_t),
        [EXR_ATTR_V3I] = sizeof(exr_attr_v3i_t),
        [EXR_ATTR_V3F] = sizeof(exr_attr_v3f_t),
    };
    return type < G_N_ELEMENTS(sizes) ? sizes[type] : 0;
}

/* A scalar is stored in the attribute itself, and other values behind a pointer. */
static void *value_of(const exr_attribute_t *each)
{
    const gboolean single =
        each->type == EXR_ATTR_DOUBLE || each->type == EXR_ATTR_FLOAT || each->type == EXR_ATTR_INT;
    return single ? (void *)&each->d : each->rawptr;
}

static void free_attribute(gpointer data)
{
    attribute *each = data;
    g_free(each->name);
    g_free(each->value);
    g_free(each);
}

static gboolean describes_storage(const char *name)
{
    static const char *const names[] = {"acesImageContainerFlag",
                                        "chunkCount",
                                        "dwaCompressionLevel",
                                        "maxSamplesPerPixel",
                                        "name",
                                        "pixelAspectRatio",
                                        "screenWindowCenter",
                                        "screenWindowWidth",
                                        "type",
                                        "version",
                                        "wrapmodes",
                                        "xDensity",
                                        NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "cryptomatte/");
}

void exr_read_attributes(metadata *self, exr_const_context_t context)
{
    const exr_attribute_t *found = NULL;
    int32_t count = 0;
    exr_get_attribute_count(context, 0, &count);
    for (int32_t i = 0; i < count; i++) {
        if (exr_get_attribute_by_index(context, 0, EXR_ATTR_LIST_FILE_ORDER, i, &found) ||
            describes_storage(found->name) ||
            (found->type != EXR_ATTR_STRING && !value_size(found->type)))
            continue;
        const attribute copy = {g_strdup(found->name), found->type,
                                found->type == EXR_ATTR_STRING
                                    ? g_strndup(found->string->str, (gsize)found->string->length)
                                    : g_memdup2(value_of(found), value_size(found->type))};
        if (!self->exr_attributes)
            self->exr_attributes = g_ptr_array_new_with_free_func(free_attribute);
        g_ptr_array_add(self->exr_attributes, g_memdup2(&copy, sizeof(copy)));
    }

    float aspect = 1, density = 0;
    exr_get_pixel_aspect_ratio(context, 0, &aspect);
    if (exr_attr_get_float(context, 0, "xDensity", &density) == EXR_ERR_SUCCESS)
        metadata_set_resolution(self, density, density * aspect, RESOLUTION_INCH);
    else
        metadata_set_resolution(self, 1, aspect, RESOLUTION_RATIO);
}

static gboolean write_attribute(exr_file *file, const attribute *each)
{
    enum {
        MAX_SHORT_NAME = 31,
    };
    if (strlen(each->name) > MAX_SHORT_NAME &&
        !exr_ok(file, exr_set_longname_support(file->context, TRUE)))
        return FALSE;
    if (each->type == EXR_ATTR_STRING)
        return exr_ok(file, exr_attr_set_string(file->context, 0, each->name,
                                                each->value ? each->value : ""));
    exr_attribute_t *made = NULL;
    if (!exr_ok(file, exr_attr_declare(file->context, 0, each->name, each->type, &made)))
        return FALSE;
    memcpy(value_of(made), each->value, value_size(each->type));
    return TRUE;
}

gboolean exr_write_attributes(exr_file *file, const metadata *kept)
{
    for (guint i = 0; kept->exr_attributes && i < kept->exr_attributes->len; i++)
        if (!write_attribute(file, kept->exr_attributes->pdata[i]))
            return FALSE;
    const resolution density = kept->resolution;
    if (density.unit > RESOLUTION_RATIO &&
        !exr_ok(file, exr_attr_set_float(file->context, 0, "xDensity",
                                         (float)(density.x / resolution_inches(density.unit)))))
        return FALSE;
    return !density.unit || exr_ok(file, exr_set_pixel_aspect_ratio(
                                             file->context, 0, (float)(density.y / density.x)));
}

const picture_module spate_picture_module = {SPATE_VERSION, read_exr, write_exr};
