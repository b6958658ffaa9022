#include "cli/filter.h"

#include "cli/media.h"
#include "cli/video.h"
#include "files/picture_frame.h"

enum {
    MAX_STILLS = 2,
};

/* The picture that an option names. */
typedef struct still {
    const spate_option *option;
    const char *path;
    picture file;
} still;

typedef struct invocation {
    const filter *filter;
    void *params;
    still stills[MAX_STILLS];
    int still_count;
} invocation;

spate_format grey_result(spate_format source, const void *params)
{
    const gboolean deep = source == SPATE_FORMAT_GRAY16 || source == SPATE_FORMAT_RGBA64;
    return deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8;
}

/* The copies of a still that one source may need. */
typedef struct fitted_still {
    picture scaled, converted;
} fitted_still;

/* Points the option at the still in the source's size and colours. */
static gboolean fit_still(const still *each, void *params, fitted_still *copies,
                          const picture *source, GError **error)
{
    const spate_image *frame = &source->image;
    const picture *fitted = &each->file;
    if (fitted->image.width != frame->width || fitted->image.height != frame->height) {
        if (each->option->fit == SPATE_FIT_SAME)
            return FAIL(error, "it is %dx%d, but --%s is %dx%d", frame->width, frame->height,
                        each->option->name, fitted->image.width, fitted->image.height);
        pipeline_init();
        if (!picture_cover(&copies->scaled, fitted, frame->width, frame->height, error))
            return FALSE;
        copies->scaled.profile = fitted->profile ? g_bytes_ref(fitted->profile) : NULL;
        fitted = &copies->scaled;
    }
    fitted = picture_in_profile(fitted, source->profile, picture_sample_bytes(source),
                                &copies->converted, error);
    if (!fitted) {
        g_prefix_error(error, "cannot convert %s to its colours: ", each->path);
        return FALSE;
    }
    *spate_option_image(each->option, params) = &fitted->image;
    return TRUE;
}

static gboolean fit_colors(const spate_schema *schema, void *params, const picture *source,
                           GError **error)
{
    for (const spate_option *option = schema->options; option->name; option++) {
        if (option->type != SPATE_OPTION_COLOR)
            continue;
        int *color = G_STRUCT_MEMBER_P(params, option->offset);
        if (*color != SPATE_NO_COLOR && !color_in_profile(color, source->profile, error))
            return FALSE;
    }
    return TRUE;
}

static void warn_of_stills(task *job, const invocation *call)
{
    for (int i = 0; i < call->still_count; i++)
        task_warn_of_still(job, call->stills[i].path, &call->stills[i].file);
}

static gboolean apply_filter(task *job, const invocation *call, const picture *source,
                             const picture *result, GError **error)
{
    g_autofree void *params = g_memdup2(call->params, call->filter->schema->size);
    fitted_still copies[MAX_STILLS] = {0};
    warn_of_stills(job, call);
    gboolean done = fit_colors(call->filter->schema, params, source, error);
    for (int i = 0; done && i < call->still_count; i++)
        done = fit_still(&call->stills[i], params, &copies[i], source, error);
    spate_context *context = done ? task_context(job, error) : NULL;
    done = context && call->filter->apply(job, context, source, result, params, error);
    for (int i = 0; i < MAX_STILLS; i++) {
        picture_clear(&copies[i].scaled);
        picture_clear(&copies[i].converted);
    }
    return done;
}

static gboolean filter_picture(task *job, gpointer data, GError **error)
{
    const invocation *call = data;
    g_auto(picture) source = {0};
    g_auto(picture) result = {0};
    if (!task_read_picture(job, &source, error) ||
        !picture_init(&result, call->filter->result_format(source.image.format, call->params),
                      (guint32)source.image.width, (guint32)source.image.height, error) ||
        !apply_filter(job, call, &source, &result, error))
        return FALSE;

    picture_inherit(&result, &source);
    picture_clear(&source);
    return task_write_picture(job, &result, error);
}

static void set_properties(GstElement *element, const invocation *call)
{
    pipeline_set_options(element, call->filter->schema, call->params);
    for (int i = 0; i < call->still_count; i++)
        g_object_set(element, call->stills[i].option->name, call->stills[i].path, NULL);
}

static gboolean filter_video(task *job, gpointer data, GError **error)
{
    const invocation *call = data;
    GstElement *element = pipeline_make(call->filter->element, error);
    if (!element)
        return FALSE;
    set_properties(element, call);
    warn_of_stills(job, call);

    /* A filter that makes alpha can lay its result over black for itself, which is quicker. */
    const filter *kind = call->filter;
    video_alpha alpha = kind->alpha ? kind->alpha(call->params) : ALPHA_KEPT;
    if (alpha == ALPHA_MADE && !video_holds_alpha(job)) {
        task_warn(job, "the result holds no alpha, so the background is black. --background-color "
                       "or --background-image gives another; " ALPHA_ADVICE);
        g_object_set(element, "background-color", "black", NULL);
        alpha = ALPHA_REMOVED;
    }
    return video_filter(job, element, alpha, error);
}

static gboolean read_stills(invocation *call, const command *subcommand, const flags *options)
{
    for (const spate_option *option = call->filter->schema->options; option->name; option++) {
        const char *path = flags_file(options, option);
        if (!path)
            continue;
        g_assert(call->still_count < MAX_STILLS);
        still *each = &call->stills[call->still_count++];
        *each = (still){option, path};
        g_autoptr(GError) error = NULL;
        if (!picture_read(&each->file, path, &error)) {
            usage_error(subcommand, "--%s %s: %s", option->name, path, error->message);
            return FALSE;
        }
        *spate_option_image(option, call->params) = &each->file.image;
    }
    return TRUE;
}

int filter_run(const filter *self, const command *subcommand, int argc, char **argv)
{
    g_autofree void *params = g_malloc(self->schema->size);
    g_auto(flags) options = {0};
    invocation call = {self, params};
    int status = EXIT_USAGE;
    const flag_set sets[] = {{self->schema, params}, media_flags(&options, TRUE), {0}};
    if (flags_parse(&options, subcommand, argc, argv, sets) &&
        read_stills(&call, subcommand, &options)) {
        if (self->needs)
            options.needs = self->needs(params);
        status = media_run(subcommand, &options, (const char *const *)options.operands,
                           options.operand_count - 1, options.operands[options.operand_count - 1],
                           &(batch){filter_picture, filter_video, &call, media_flag_bears_on});
    }
    for (int i = 0; i < call.still_count; i++)
        picture_clear(&call.stills[i].file);
    return status;
}
