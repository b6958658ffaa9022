#include <errno.h>

#include "cli/media/media.h"
#include "cli/media/picture_task.h"
#include "cli/media/video.h"
#include "io/pictures/nodata.h"
#include "io/tables/npy.h"
#include "ops/tensor/options.h"

typedef struct request {
    spate_tensor_params params;
    const char *regions_text;
    GArray *regions;      /* of spate_window; one of zeros for the whole picture */
    gboolean needs_alpha; /* or --background would have no effect */
} request;

static const spate_option options[] = {
    SPATE_TENSOR_OPTIONS,
    {"regions", "Parts of each frame that are an item each, with semicolons between them",
     SPATE_TEXT(request, regions_text), .unit = "X,Y,WIDTH,HEIGHT;..."},
    {0},
};

static void set_defaults(void *asked)
{
    *(request *)asked = (request){spate_tensor_defaults()};
}

static const spate_schema schema = {"tensor", sizeof(request), set_defaults, options,
                                    spate_tensor_check};

static gboolean read_region(const char *text, spate_window *region)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 5);
    gint64 numbers[4];
    for (int i = 0; i < 4; i++)
        if (g_strv_length(parts) != 4 ||
            !g_ascii_string_to_signed(g_strstrip(parts[i]), 10, i < 2 ? -SPATE_MAX_SIDE : 1,
                                      SPATE_MAX_SIDE, &numbers[i], NULL))
            return FALSE;
    *region = (spate_window){(int)numbers[0], (int)numbers[1], (int)numbers[2], (int)numbers[3]};
    return TRUE;
}

static gboolean read_regions(request *asked, GError **error)
{
    if (!asked->regions_text) {
        g_array_set_size(asked->regions, 1);
        return TRUE;
    }
    if (spate_tensor_crops(&asked->params))
        return FAIL(error, "--regions contradicts the --crop flags");
    g_auto(GStrv) parts = g_strsplit(asked->regions_text, ";", 0);
    g_array_set_size(asked->regions, g_strv_length(parts));
    for (guint i = 0; i == 0 || parts[i]; i++)
        if (!parts[i] || !read_region(parts[i], &g_array_index(asked->regions, spate_window, i)))
            return FAIL(error, "--regions has '%.80s', not X,Y,WIDTH,HEIGHT such as 0,40,640,400",
                        parts[i] ? parts[i] : "");
    return TRUE;
}

typedef struct tensor_file {
    task *job;
    const request *asked;
    FILE *stream;
    void *item; /* room for one */
    int64_t count;
    gboolean has_alpha;
} tensor_file;

static void write_header(const tensor_file *self)
{
    static const char *const types[] = {[SPATE_TENSOR_FLOAT32] = "<f4",
                                        [SPATE_TENSOR_FLOAT16] = "<f2",
                                        [SPATE_TENSOR_UINT8] = "|u1"};
    const spate_tensor_params *params = &self->asked->params;
    const int channels = spate_tensor_channels(params);
    rewind(self->stream);
    spate_npy_write_header(
        self->stream, types[params->type], 4,
        params->layout == SPATE_TENSOR_NCHW
            ? (int64_t[]){self->count, channels, params->size.height, params->size.width}
            : (int64_t[]){self->count, params->size.height, params->size.width, channels});
}

static JsonObject *json_of(spate_tensor_mapping mapping)
{
    JsonObject *object = json_object_new();
    json_object_set_double_member(object, "offset_x", mapping.offset_x);
    json_object_set_double_member(object, "offset_y", mapping.offset_y);
    json_object_set_double_member(object, "scale_x", mapping.scale_x);
    json_object_set_double_member(object, "scale_y", mapping.scale_y);
    return object;
}

/* Every frame has the first one's mappings. */
static gboolean add_frame(void *data, int number, const picture *frame, double aspect,
                          GError **error)
{
    tensor_file *self = data;
    const request *asked = self->asked;
    spate_context *context = task_context(self->job, error);
    if (!context)
        return FALSE;
    g_autoptr(JsonArray) mappings = json_array_new();
    if (number == 0) {
        self->count = 0;
        write_header(self);
        json_object_set_array_member(self->job->figures, "mappings", json_array_ref(mappings));
    }
    self->has_alpha |= picture_channels(frame) == 4 && !frame->was_opaque;
    for (guint i = 0; i < asked->regions->len; i++, self->count++) {
        const spate_window given = g_array_index(asked->regions, spate_window, i);
        const spate_window at =
            spate_tensor_clip(given.x, given.y, given.width, given.height, &frame->image);
        if (asked->regions_text && (at.width == 0 || at.height == 0))
            return FAIL(error, "--regions has %d,%d,%d,%d, which is wholly outside its %dx%d",
                        given.x, given.y, given.width, given.height, frame->image.width,
                        frame->image.height);
        spate_tensor_mapping mapping;
        spate_error reason;
        if (!SUCCEEDS(spate_tensor(context, &(spate_tensor_item){&frame->image, at, aspect}, 1,
                                   self->item, SPATE_MEMORY_HOST, &asked->params, &mapping,
                                   &reason),
                      error))
            return FALSE;
        if (fwrite(self->item, spate_tensor_item_size(&asked->params), 1, self->stream) != 1)
            return FAIL(error, "cannot write the result: %s", g_strerror(errno));
        json_array_add_object_element(mappings, json_of(mapping));
    }
    return TRUE;
}

static gboolean add_picture(tensor_file *self, GError **error)
{
    const file_type type = type_of_path(self->job->item->input);
    g_auto(picture) source = {0};
    return task_read_picture(self->job, &source, error) && nodata_hide(&source, error) &&
           picture_to_srgb(&source, error) &&
           add_frame(self, 0, &source, picture_pixel_aspect(&source, type), error);
}

static gboolean check_background(const tensor_file *self, GError **error)
{
    return self->has_alpha || !self->asked->needs_alpha ||
           FAIL(error, "--background has no effect without --mode fit, since it has no alpha");
}

static gboolean convert_file(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_autofree void *item = g_try_malloc(spate_tensor_item_size(&asked->params));
    if (!item)
        return FAIL(error, "out of memory for the result");
    tensor_file file = {job, asked, open_output(job, error), item};
    if (!file.stream)
        return FALSE;
    if (!(job->item->video ? video_for_each_picture(job, add_frame, &file, error)
                           : add_picture(&file, error)) ||
        !check_background(&file, error)) {
        fclose(file.stream);
        return FALSE;
    }
    write_header(&file);
    task_set_size(job, asked->params.size.width, asked->params.size.height);
    json_object_set_int_member(job->figures, "items", file.count);
    return close_output(file.stream, error);
}

static int is_media(const char *extension)
{
    return file_type_of(extension) != FILE_OTHER;
}

static int run(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"npy", NULL};
    request asked;
    g_auto(flags) given = {0};
    if (!flags_parse(&given, self, argc, argv,
                     (flag_set[]){{&schema, &asked}, reading_flags(&given), {0}}))
        return EXIT_USAGE;
    g_autoptr(GArray) regions = g_array_new(FALSE, TRUE, sizeof(spate_window));
    asked.regions = regions;
    g_auto(worklist) work = {0};
    g_autoptr(GError) error = NULL;
    if (!read_regions(&asked, &error) ||
        !worklist_of_files(&work, given.operands[0], given.operands[1], &given,
                           &(file_kinds){is_media, formats}, &error))
        return usage_error(self, "%s", error->message);
    for (guint i = 0; i < work.items->len; i++) {
        work_item *item = &g_array_index(work.items, work_item, i);
        item->video = media_is_video(item->input);
    }
    /* In a folder it may be meant for other files. */
    asked.needs_alpha = work.items->len == 1 && asked.params.mode != SPATE_RESIZE_FIT &&
                        g_hash_table_contains(given.given, "--background");
    if (!media_check_flags(&given, &work, &error))
        return usage_error(self, "%s", error->message);
    return batch_execute(&given, &work, &(batch){convert_file, convert_file, &asked});
}

const command tensor_command = {
    .name = "tensor",
    .operands = "IN OUT",
    .summary = "Pictures or a video's frames, resized and normalised for a neural network",
    .formats = "For a folder: npy",
    .examples = "  spate tensor photos/ tensors/ --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225\n"
                "  spate tensor clip.mp4 frames.npy --size 640x640 --mode fit --type float16",
    .run = run,
};
